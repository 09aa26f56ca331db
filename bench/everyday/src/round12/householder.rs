//! The triangular factors of small tall matrices by Householder's reflections, with a lane for each row.

use crate::prelude::*;

const ROWS: usize = 16;
const COLUMNS: usize = 8;

type Row = [f32; COLUMNS];

/// No factor has a negative diagonal, which makes it unique.
#[kernel(block = 128)]
fn householder(rows: &[Row], factors: &[Slot<Row>]) {
    let i = thread::global_index();
    let Some(mut row) = rows.get(i).copied() else { return };
    let tile = warp::tile::<ROWS>();
    let (rank, total) = (tile.rank(), |part: f32| tile.reduce(part, |a, b| a + b));
    for j in 0..COLUMNS {
        let own = if rank >= j { row[j] } else { 0.0 };
        let (norm, head) = (total(own * own).sqrt(), tile.shuffle(own, j));
        let diagonal = -norm.copysign(head);
        let mirror = if rank == j { own - diagonal } else { own };
        let scale = if norm > 0.0 { mirror / (norm * (norm + head.abs())) } else { 0.0 };
        for entry in &mut row[j + 1..] {
            *entry -= scale * total(mirror * *entry);
        }
        if rank == j {
            row[j] = diagonal;
            row = row.map(|it| it * diagonal.signum());
        } else if rank > j {
            row[j] = 0.0;
        }
    }
    if rank < COLUMNS {
        factors[i / ROWS * COLUMNS + rank].set(row);
    }
}

/// The same factor by Gram and Schmidt's method, in `f64`.
fn factor_row(matrix: &[Row], wanted: usize) -> Row {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut columns: Vec<Vec<f64>> =
        (0..COLUMNS).map(|j| matrix.iter().map(|row| row[j].into()).collect()).collect();
    for j in 0..wanted {
        let pivot = columns[j].clone();
        for column in &mut columns[j..] {
            let share = dot(&pivot, column) / dot(&pivot, &pivot);
            column.iter_mut().zip(&pivot).for_each(|(it, along)| *it -= share * along);
        }
    }
    let pivot = &columns[wanted];
    std::array::from_fn(|j| (dot(pivot, &columns[j]) / dot(pivot, pivot).sqrt()) as f32)
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 19);
    let rows = trial.random(n * ROWS, |rng| rng.array::<COLUMNS>(-1.0, 1.0))?;
    trial.compare(Job {
        shape: Shape::cover(rows.len(), 128),
        output: (n * COLUMNS, [f32::NAN; COLUMNS]),
        ours: &|device, grid, to| householder::launch(device, grid, &rows.buffer, to),
        twin: &[&rows, &rows.len()],
        expected: &|i| factor_row(&rows[i / COLUMNS * ROWS..][..ROWS], i % COLUMNS),
        agreement: within(1e-4),
    })
}
