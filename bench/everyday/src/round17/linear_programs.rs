//! The optimum of each small linear program in `f64`, by the simplex method on a condensed tableau.

use std::array::from_fn;

use crate::prelude::*;

const VARIABLES: usize = 6;
const CONSTRAINTS: usize = 8;
const MOST_PIVOTS: usize = 40;
const EPSILON: f64 = 1e-9;

/// The coefficients of the variables, then a constant.
type Row = [f64; VARIABLES + 1];

/// No variable and no limit is negative, so the origin is feasible.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Tableau {
    constraints: [Row; CONSTRAINTS],
    /// The negated gains, then the value that has been reached.
    objective: Row,
}

enum Failure {
    Unbounded,
    Stalled,
}

impl Tableau {
    /// The variable that gains the fastest, if any does.
    fn entering(&self) -> Option<usize> {
        let costs = self.objective[..VARIABLES].iter().enumerate();
        let (column, &cost) = costs.min_by(|a, b| a.1.total_cmp(b.1))?;
        (cost < -EPSILON).then_some(column)
    }

    /// The constraint that first stops that variable, if any does.
    fn leaving(&self, column: usize) -> Option<usize> {
        self.constraints
            .iter()
            .enumerate()
            .filter(|(_, row)| row[column] > EPSILON)
            .map(|(index, row)| (index, row[VARIABLES] / row[column]))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(index, _)| index)
    }

    /// The variable that leaves the basis takes the column of the one that enters.
    fn pivot(&mut self, leaving: usize, column: usize) {
        let scale = self.constraints[leaving][column].recip();
        let mut pivot_row = self.constraints[leaving].map(|it| it * scale);
        pivot_row[column] = scale;
        for row in self.constraints.iter_mut().chain([&mut self.objective]) {
            let factor = std::mem::take(&mut row[column]);
            for (entry, above) in row.iter_mut().zip(pivot_row) {
                *entry -= factor * above;
            }
        }
        self.constraints[leaving] = pivot_row;
    }

    fn maximise(mut self) -> Result<f64, Failure> {
        for _ in 0..MOST_PIVOTS {
            let Some(column) = self.entering() else {
                return Ok(self.objective[VARIABLES]);
            };
            let row = self.leaving(column).ok_or(Failure::Unbounded)?;
            self.pivot(row, column);
        }
        Err(Failure::Stalled)
    }

    fn optimum(self) -> f64 {
        match self.maximise() {
            Ok(value) => value,
            Err(Failure::Unbounded) => f64::INFINITY,
            Err(Failure::Stalled) => f64::NAN,
        }
    }
}

#[kernel(block = 128)]
fn linear_programs(programs: &[Tableau], optima: Disjoint<f64>) {
    for (i, optimum) in optima {
        *optimum = programs[i].optimum();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 19);
    let programs = trial.random(n, |rng| Tableau {
        constraints: from_fn(|_| from_fn(|k| rng.f64() + if k < VARIABLES { -0.35 } else { 1.0 })),
        objective: from_fn(|k| if k < VARIABLES { -rng.f64() } else { 0.0 }),
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, f64::NAN),
        ours: &|device, grid, to| linear_programs::launch(device, grid, &programs.buffer, to),
        twin: &[&programs, &n],
        expected: &|i| programs[i].optimum(),
        agreement: within(1e-9),
    })
}
