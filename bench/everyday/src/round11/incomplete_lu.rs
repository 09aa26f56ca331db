//! A sweep of Chow and Patel's incomplete LU factorisation in `f64`, with a thread for each entry.

use std::cmp::Ordering::{Equal, Greater, Less};

use crate::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Entry {
    row: u32,
    column: u32,
    value: f64,
}

/// The rows of L without its unit diagonal, or the columns of U. Their indices are sorted.
#[derive(KernelArgs)]
struct Factor<'a> {
    starts: &'a [u32],
    indices: &'a [u32],
    values: &'a [f64],
}

impl Factor<'_> {
    fn line(&self, number: u32) -> (&[u32], &[f64]) {
        let own = self.starts[number as usize] as usize..self.starts[number as usize + 1] as usize;
        (&self.indices[own.clone()], &self.values[own])
    }
}

fn improve(lower: &Factor, upper: &Factor, Entry { row, column, mut value }: Entry) -> f64 {
    let ((columns, lefts), (rows, rights)) = (lower.line(row), upper.line(column));
    let (limit, mut i, mut j) = (row.min(column), 0, 0);
    while let (Some(&left), Some(&right)) = (columns.get(i), rows.get(j))
        && left.max(right) < limit
    {
        match left.cmp(&right) {
            Less => i += 1,
            Greater => j += 1,
            Equal => {
                value -= lefts[i] * rights[j];
                i += 1;
                j += 1;
            }
        }
    }
    if row > column { value / rights[rights.len() - 1] } else { value }
}

#[kernel(block = 256)]
fn incomplete_lu(lower: Factor, upper: Factor, entries: &[Entry], next: Disjoint<f64>) {
    for (i, value) in next {
        *value = improve(&lower, &upper, entries[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 19);
    let side = (n as f64).cbrt() as usize;
    // The earlier half of a stencil of 27 points, with holes so that the lines differ.
    let pattern = |has_diagonal: bool| {
        trial.draw(n, |rng, i| {
            let centre = side * side + side + 1;
            let earlier = (0..13).map(|k| i + (k / 9 * side + k / 3 % 3) * side + k % 3);
            let kept = earlier.filter_map(|it| it.checked_sub(centre)).filter(|_| rng.u8(..8) > 0);
            let mut line = Vec::with_capacity(14);
            line.extend(kept.chain(has_diagonal.then_some(i)).map(|it| it as u32));
            line
        })
    };
    let (columns, row_starts) = trial.upload_lists(&pattern(false))?;
    let (rows, column_starts) = trial.upload_lists(&pattern(true))?;
    let lefts = trial.random(columns.len(), |rng| rng.f64() - 0.5)?;
    let rights = trial.random(rows.len(), |rng| rng.f64() + 0.5)?;
    let lower = Factor { starts: &row_starts, indices: &columns, values: &lefts };
    let upper = Factor { starts: &column_starts, indices: &rows, values: &rights };

    let (mut entries, mut rng) = (Vec::with_capacity(columns.len() + rows.len()), trial.rng());
    let below = (0..n as u32).flat_map(|i| lower.line(i).0.iter().map(move |&it| (i, it)));
    let above = (0..n as u32).flat_map(|i| upper.line(i).0.iter().map(move |&it| (it, i)));
    entries.extend(below.chain(above).map(|(row, column)| Entry { row, column, value: rng.f64() }));
    let entries = trial.upload(entries)?;
    let count = entries.len();
    trial.compare(Job {
        shape: Shape::cover(count, 256),
        output: (count, f64::NAN),
        ours: &|device, grid, to| {
            let lower = FactorArgs {
                starts: &row_starts.buffer,
                indices: &columns.buffer,
                values: &lefts.buffer,
            };
            let upper = FactorArgs {
                starts: &column_starts.buffer,
                indices: &rows.buffer,
                values: &rights.buffer,
            };
            incomplete_lu::launch(device, grid, lower, upper, &entries.buffer, to)
        },
        twin: &[&row_starts, &columns, &lefts, &column_starts, &rows, &rights, &entries, &count],
        expected: &|i| improve(&lower, &upper, entries[i]),
        agreement: within(1e-12),
    })
}
