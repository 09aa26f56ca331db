//! A backward Euler step of the reactions in each cell of a flame in `f64`, by Newton's method.

use std::array::from_fn;

use crate::prelude::*;

const SPECIES: usize = 6;
const MOST_REACTIONS: usize = 16;
const MOST_ITERATIONS: usize = 30;

type Amounts = [f64; SPECIES];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Change {
    Rearrange { from: u32, to: u32 },
    Split { from: u32, to: [u32; 2] },
    Join { from: [u32; 2], to: u32 },
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Reaction {
    change: Change,
    frequency: f64,
    activation: f64,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Cell {
    amounts: Amounts,
    temperature: f64,
}

struct System {
    matrix: [Amounts; SPECIES],
    side: Amounts,
}

impl System {
    /// `slopes` has the derivative of a reaction's `progress` by each of its reactants.
    fn add(&mut self, progress: f64, slopes: &[(u32, f64)], products: &[u32]) {
        let used = slopes.iter().map(|&(species, _)| (species, -1.0));
        for (species, sign) in used.chain(products.iter().map(|&species| (species, 1.0))) {
            self.side[species as usize] += sign * progress;
            for &(reactant, slope) in slopes {
                self.matrix[species as usize][reactant as usize] -= sign * slope;
            }
        }
    }

    fn solve(self) -> Amounts {
        let Self { mut matrix, mut side } = self;
        for j in 0..SPECIES {
            let size = |&row: &usize| matrix[row][j].abs();
            let largest = (j..SPECIES).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(j);
            matrix.swap(j, largest);
            side.swap(j, largest);
            let pivot = matrix[j];
            for i in j + 1..SPECIES {
                let share = matrix[i][j] / pivot[j];
                for (entry, above) in matrix[i].iter_mut().zip(pivot).skip(j + 1) {
                    *entry -= share * above;
                }
                side[i] -= share * side[j];
            }
        }
        for i in (0..SPECIES).rev() {
            let known: f64 = (i + 1..SPECIES).map(|k| matrix[i][k] * side[k]).sum();
            side[i] = (side[i] - known) / matrix[i][i];
        }
        side
    }
}

/// `None` if the iteration does not settle.
fn react(reactions: &[Reaction], cell: &Cell, duration: f64) -> Option<Amounts> {
    let mut rates = [0.0; MOST_REACTIONS];
    for (rate, reaction) in rates.iter_mut().zip(reactions) {
        *rate = duration * reaction.frequency * (-reaction.activation / cell.temperature).exp();
    }
    let mut amounts = cell.amounts;
    for _ in 0..MOST_ITERATIONS {
        let mut system = System {
            matrix: from_fn(|i| from_fn(|j| if i == j { 1.0 } else { 0.0 })),
            side: from_fn(|i| cell.amounts[i] - amounts[i]),
        };
        for (reaction, &rate) in reactions.iter().zip(&rates) {
            match reaction.change {
                Change::Rearrange { from, to } => {
                    system.add(rate * amounts[from as usize], &[(from, rate)], &[to]);
                }
                Change::Split { from, to } => {
                    system.add(rate * amounts[from as usize], &[(from, rate)], &to);
                }
                Change::Join { from, to } => {
                    let [a, b] = from.map(|it| amounts[it as usize]);
                    system.add(rate * a * b, &[(from[0], rate * b), (from[1], rate * a)], &[to]);
                }
            }
        }
        let steps = system.solve();
        for (amount, step) in amounts.iter_mut().zip(steps) {
            *amount = (*amount + step).max(0.0);
        }
        if steps.iter().all(|it| it.abs() < 1e-7) {
            return Some(amounts);
        }
    }
    None
}

#[kernel(block = 128)]
fn stiff_kinetics(reactions: &[Reaction], cells: &[Cell], duration: f64, next: Disjoint<Amounts>) {
    for (i, amounts) in next {
        *amounts = react(reactions, &cells[i], duration).unwrap_or(cells[i].amounts);
    }
}

/// Each step goes both ways, and keeps the mass if species `k` weighs `k / 2 + 1`.
fn mechanism() -> Vec<Change> {
    let isomers = [(0, 1), (2, 3), (4, 5)]
        .map(|(a, b)| [Change::Rearrange { from: a, to: b }, Change::Rearrange { from: b, to: a }]);
    let compounds = [([0, 0], 2), ([0, 1], 3), ([1, 2], 4), ([0, 3], 5)].map(|(parts, whole)| {
        [Change::Join { from: parts, to: whole }, Change::Split { from: whole, to: parts }]
    });
    isomers.into_iter().chain(compounds).flatten().collect()
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, duration, changes) = (trial.size(1 << 18), 1e-3_f64, mechanism());
    let reactions = trial.upload(trial.draw(changes.len(), |rng, k| Reaction {
        change: changes[k],
        frequency: 10_f64.powf(4.0 + 2.5 * rng.f64()),
        activation: 3000.0 + 5000.0 * rng.f64(),
    }))?;
    let cells = trial.random(n, |rng| Cell {
        amounts: from_fn(|_| rng.f64()),
        temperature: 500.0 + 1800.0 * rng.f64(),
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; SPECIES]),
        ours: &|device, grid, to| {
            stiff_kinetics::launch(device, grid, &reactions.buffer, &cells.buffer, duration, to)
        },
        twin: &[&reactions, &reactions.len(), &cells, &duration, &n],
        expected: &|i| react(&reactions, &cells[i], duration).expect("these cells all settle"),
        // One iteration more or less changes a result by about the square of the last step.
        agreement: within(1e-9),
    })
}
