//! Smooths the interpolation of algebraic multigrid in `f64`: a product of two sparse matrices, of
//! which each row keeps its largest entries and its sum.

use crate::prelude::*;

const MOST_ENTRIES: usize = 16;
const KEPT: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[repr(C)]
struct Entry {
    column: u32,
    value: f64,
}

impl Value for Entry {
    fn agrees(self, expected: Self, tolerance: f64) -> bool {
        self.column == expected.column && self.value.agrees(expected.value, tolerance)
    }
}

#[derive(KernelArgs)]
struct Sparse<'a> {
    starts: &'a [u32],
    columns: &'a [u32],
    values: &'a [f64],
}

impl Sparse<'_> {
    fn row(&self, i: usize) -> impl Iterator<Item = Entry> {
        let own = self.starts[i] as usize..self.starts[i + 1] as usize;
        let pairs = self.columns[own.clone()].iter().zip(&self.values[own]);
        pairs.map(|(&column, &value)| Entry { column, value })
    }
}

/// Zeros fill a row that has too few entries.
fn truncated_row(left: &Sparse, right: &Sparse, i: usize) -> [Entry; KEPT] {
    let (mut entries, mut len) = ([Entry::default(); MOST_ENTRIES], 0);
    for factor in left.row(i) {
        for Entry { column, value } in right.row(factor.column as usize) {
            let value = factor.value * value;
            if let Some(entry) = entries[..len].iter_mut().find(|it| it.column == column) {
                entry.value += value;
            } else {
                entries[len] = Entry { column, value };
                len += 1;
            }
        }
    }
    entries[..len].sort_unstable_by(|a, b| b.value.abs().total_cmp(&a.value.abs()));
    let sum = |entries: &[Entry]| entries.iter().map(|it| it.value).sum::<f64>();
    let scale = sum(&entries[..len]) / sum(&entries[..KEPT]);
    std::array::from_fn(|k| Entry { value: entries[k].value * scale, ..entries[k] })
}

#[kernel(block = 128)]
fn sparse_product(left: Sparse, right: Sparse, rows: Disjoint<[Entry; KEPT]>) {
    for (i, row) in rows {
        *row = truncated_row(&left, &right, i);
    }
}

/// Some points of a square in a grid, and always the one at its `centre`.
fn some_near(rng: &mut Rng, side: usize, centre: [usize; 2], reach: [usize; 2]) -> Vec<u32> {
    let [across, down] = centre.map(|it| it.saturating_sub(reach[0])..side.min(it + reach[1] + 1));
    let square = down.flat_map(|y| across.clone().map(move |x| [x, y]));
    let chosen = square.filter(|&it| it == centre || rng.u8(..3) == 0);
    chosen.map(|[x, y]| (y * side + x) as u32).collect()
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 20).isqrt();
    let n = side * side;
    // Five fine points in a line draw on at most four coarse ones, so a row has at most sixteen.
    let fine = trial.draw(n, |rng, i| some_near(rng, side, [i % side, i / side], [2, 2]));
    let coarse =
        trial.draw(n, |rng, i| some_near(rng, side / 2 + 1, [i % side / 2, i / side / 2], [0, 1]));
    let (left_columns, left_starts) = trial.upload_lists(&fine)?;
    let (right_columns, right_starts) = trial.upload_lists(&coarse)?;
    let left_values = trial.random(left_columns.len(), |rng| 0.1 + rng.f64())?;
    let right_values = trial.random(right_columns.len(), |rng| 0.1 + rng.f64())?;
    let left = Sparse { starts: &left_starts, columns: &left_columns, values: &left_values };
    let right = Sparse { starts: &right_starts, columns: &right_columns, values: &right_values };
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [Entry { column: u32::MAX, value: f64::NAN }; KEPT]),
        ours: &|device, grid, to| {
            let left = SparseArgs {
                starts: &left_starts.buffer,
                columns: &left_columns.buffer,
                values: &left_values.buffer,
            };
            let right = SparseArgs {
                starts: &right_starts.buffer,
                columns: &right_columns.buffer,
                values: &right_values.buffer,
            };
            sparse_product::launch(device, grid, left, right, to)
        },
        twin: &[
            &left_starts,
            &left_columns,
            &left_values,
            &right_starts,
            &right_columns,
            &right_values,
            &n,
        ],
        expected: &|i| truncated_row(&left, &right, i),
        agreement: within(1e-12),
    })
}
