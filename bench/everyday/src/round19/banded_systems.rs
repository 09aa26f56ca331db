//! Solves pentadiagonal systems in `f64` by elimination with pivoting, with a thread for each.

use std::array::from_fn;

use crate::prelude::*;

const UNKNOWNS: usize = 32;
const REACH: usize = 2;
const BAND: usize = 2 * REACH + 1;
/// The diagonals and then the right-hand side.
const FIELDS: usize = BAND + 1;

#[derive(Clone, Copy, Default)]
struct Equation {
    /// From the first unknown that is not yet eliminated.
    coefficients: [f64; BAND],
    right: f64,
}

impl Equation {
    fn load(bands: View2<f64>, system: usize, row: usize) -> Self {
        // The band of the first rows starts outside the matrix.
        let outside = REACH.saturating_sub(row);
        let field = |k: usize| bands[(system, row * FIELDS + k)];
        Self {
            coefficients: from_fn(|k| if k + outside < BAND { field(k + outside) } else { 0.0 }),
            right: field(BAND),
        }
    }

    fn without_first_unknown(&self, pivot: &Self) -> Self {
        let factor = self.coefficients[0] / pivot.coefficients[0];
        let mut coefficients = [0.0; BAND];
        for k in 1..BAND {
            coefficients[k - 1] = self.coefficients[k] - factor * pivot.coefficients[k];
        }
        Self { coefficients, right: self.right - factor * pivot.right }
    }
}

fn solve(bands: View2<f64>, system: usize) -> [f64; UNKNOWNS] {
    let mut upper = [Equation::default(); UNKNOWNS];
    // Only these equations hold the next unknown.
    let mut window: [Equation; REACH + 1] = from_fn(|row| Equation::load(bands, system, row));
    for (row, pivot) in upper.iter_mut().enumerate() {
        let size = |k: usize| window[k].coefficients[0].abs();
        let largest = (1..=REACH).fold(0, |best, k| if size(k) > size(best) { k } else { best });
        window.swap(0, largest);
        *pivot = window[0];
        for k in 0..REACH {
            window[k] = window[k + 1].without_first_unknown(pivot);
        }
        let next = row + REACH + 1;
        window[REACH] =
            if next < UNKNOWNS { Equation::load(bands, system, next) } else { Equation::default() };
    }
    let mut solution = [0.0; UNKNOWNS];
    for (row, equation) in upper.iter().enumerate().rev() {
        let known = equation.coefficients[1..].iter().zip(&solution[row + 1..]);
        let rest = known.fold(equation.right, |rest, (coefficient, x)| rest - coefficient * x);
        solution[row] = rest / equation.coefficients[0];
    }
    solution
}

/// The systems are interleaved.
#[kernel]
fn banded_systems(bands: View2<f64>, solutions: DisjointColumns<f64>) {
    for (system, mut column) in solutions.columns() {
        for (row, value) in solve(bands, system).into_iter().enumerate() {
            column[row] = value;
        }
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(3 << 16);
    let shape = (n, UNKNOWNS * FIELDS);
    // Strong convection makes a matrix nearly skew, so it needs pivoting yet is well conditioned.
    let flows = trial.draw(n * UNKNOWNS, |rng, _| rng.array::<REACH>(-2.0, 2.0).map(f64::from));
    let bands = trial.upload(trial.draw(n * UNKNOWNS * FIELDS, |rng, i| {
        let (system, row, field) = (i % n, i / n / FIELDS, i / n % FIELDS);
        match (row + field).checked_sub(REACH) {
            _ if field == BAND => 2.0 * rng.f64() - 1.0,
            None | Some(UNKNOWNS..) => 0.0,
            Some(column) if column > row => flows[row * n + system][column - row - 1],
            Some(column) if column < row => -flows[column * n + system][row - column - 1],
            Some(_) => 0.3 + rng.f64(),
        }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n * UNKNOWNS, f64::NAN),
        ours: &|device, grid, to| {
            banded_systems::launch(device, grid, bands.buffer.shaped(shape)?, to.rows_mut(n)?)
        },
        twin: &[&bands, &n],
        expected: &|i| solve(View2::new(&bands, shape), i % n)[i / n],
        agreement: within(1e-12),
    })
}
