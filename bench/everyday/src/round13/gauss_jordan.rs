//! Inverts the blocks of a Jacobi preconditioner in `f64` with pivoting, with a lane for each row.

use crate::prelude::*;

const ORDER: usize = 16;

type Row = [f64; ORDER];

/// Rows stay in their lanes, and the stores put them and the columns in order.
#[kernel(block = 128)]
fn gauss_jordan(rows: &[Row], inverses: &[Slot<f64>]) {
    let i = thread::global_index();
    let Some(mut row) = rows.get(i).copied() else { return };
    let tile = warp::tile::<ORDER>();
    let (mut pivots, mut own_step) = ([0; ORDER], None);
    for step in 0..ORDER {
        let size = if own_step.is_none() { row[step].abs() } else { -1.0 };
        let (_, pivot) = tile.reduce((size, tile.rank()), |a, b| if b.0 > a.0 { b } else { a });
        pivots[step] = pivot;
        let pivot_row = tile.shuffle(row, pivot);
        let scale = pivot_row[step].recip();
        if tile.rank() == pivot {
            own_step = Some(step);
            row = row.map(|it| it * scale);
            row[step] = scale;
        } else {
            let factor = row[step] * scale;
            for (entry, above) in row.iter_mut().zip(pivot_row) {
                *entry -= factor * above;
            }
            row[step] = -factor;
        }
    }
    let own_step = own_step.expect("each row is a pivot once");
    let target = &inverses[(i - tile.rank() + own_step) * ORDER..][..ORDER];
    for (column, entry) in pivots.into_iter().zip(row) {
        target[column].set(entry);
    }
}

/// A column of the inverse, by exchanging rows and substituting backwards.
fn solve_for_unit(matrix: &[Row], unit: usize) -> Row {
    let mut rows: Vec<_> = (0..ORDER).map(|i| (matrix[i], f64::from(i == unit))).collect();
    for j in 0..ORDER {
        rows[j..].sort_by(|a, b| b.0[j].abs().total_cmp(&a.0[j].abs()));
        let (pivot, pivot_side) = rows[j];
        for (row, side) in &mut rows[j + 1..] {
            let factor = row[j] / pivot[j];
            row.iter_mut().zip(pivot).for_each(|(it, above)| *it -= factor * above);
            *side -= factor * pivot_side;
        }
    }
    let mut solution = [0.0; ORDER];
    for (j, (row, side)) in rows.iter().enumerate().rev() {
        solution[j] = (side - row.iter().zip(solution).map(|(a, x)| a * x).sum::<f64>()) / row[j];
    }
    solution
}

pub fn run(trial: &Trial) -> Outcome {
    let matrices = trial.draw(trial.size(1 << 17), |rng, _| {
        let mut rows: [Row; ORDER] = std::array::from_fn(|i| {
            std::array::from_fn(|j| 0.2 * (rng.f64() - 0.5) + f64::from(i == j))
        });
        rng.shuffle(&mut rows);
        rows
    });
    let rows = trial.upload(matrices.concat())?;
    trial.compare(Job {
        shape: Shape::cover(rows.len(), 128),
        output: (rows.len() * ORDER, f64::NAN),
        ours: &|device, grid, to| gauss_jordan::launch(device, grid, &rows.buffer, to),
        twin: &[&rows, &rows.len()],
        expected: &|i| solve_for_unit(&matrices[i / ORDER / ORDER], i % ORDER)[i / ORDER % ORDER],
        agreement: within(1e-12),
    })
}
