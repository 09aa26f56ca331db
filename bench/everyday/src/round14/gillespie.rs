//! Simulates a network of reactions one event at a time by Gillespie's method, with a thread for
//! each cell.

use crate::prelude::*;

const SPECIES: usize = 8;

type Counts = [u32; SPECIES];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u8)]
enum Reactants {
    Nothing,
    One(u8),
    Two(u8, u8),
    Twins(u8),
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Reaction {
    changes: [i8; SPECIES],
    rate: f32,
    reactants: Reactants,
}

impl Reaction {
    fn propensity(&self, counts: &Counts) -> f32 {
        let count = |species: u8| counts[usize::from(species)];
        let ways = match self.reactants {
            Reactants::Nothing => 1,
            Reactants::One(a) => count(a),
            Reactants::Two(a, b) => count(a) * count(b),
            Reactants::Twins(a) => count(a) * count(a).saturating_sub(1) / 2,
        };
        self.rate * ways as f32
    }
}

struct Xorshift(u64);

impl Xorshift {
    /// More than zero, and at most one.
    fn uniform(&mut self) -> f32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        ((self.0 >> 40) as u32 + 1) as f32 / (1 << 24) as f32
    }
}

fn simulate(reactions: &[Reaction], mut counts: Counts, duration: f32, cell: usize) -> Counts {
    let mut random = Xorshift((cell as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mut time = 0.0;
    loop {
        let total: f32 = reactions.iter().map(|it| it.propensity(&counts)).sum();
        time -= random.uniform().ln() / total;
        if total == 0.0 || time > duration {
            return counts;
        }
        let (target, mut sum) = (random.uniform() * total, 0.0);
        let fired = reactions.iter().find(|it| {
            sum += it.propensity(&counts);
            sum >= target
        });
        if let Some(reaction) = fired {
            for (count, change) in counts.iter_mut().zip(reaction.changes) {
                *count = count.wrapping_add_signed(change.into());
            }
        }
    }
}

#[kernel(block = 128)]
fn gillespie(reactions: &[Reaction], before: &[Counts], duration: f32, after: Disjoint<Counts>) {
    for (cell, counts) in after {
        *counts = simulate(reactions, before[cell], duration, cell);
    }
}

/// Each of two genes makes a protein, whose dimer blocks the other gene.
fn toggle_switch() -> Vec<Reaction> {
    let reaction = |rate, reactants, changed: &[(u8, i8)]| {
        let mut changes = [0; SPECIES];
        changed.iter().for_each(|&(species, change)| changes[usize::from(species)] = change);
        Reaction { changes, rate, reactants }
    };
    let half = |own: u8| {
        let (protein, dimer, gene, rival, blocked) = (own, 2 + own, 4 + own, 5 - own, 7 - own);
        [
            reaction(0.2, Reactants::Nothing, &[(protein, 1)]),
            reaction(5.0, Reactants::One(gene), &[(protein, 1)]),
            reaction(0.2, Reactants::One(protein), &[(protein, -1)]),
            reaction(0.02, Reactants::Twins(protein), &[(protein, -2), (dimer, 1)]),
            reaction(0.5, Reactants::One(dimer), &[(protein, 2), (dimer, -1)]),
            reaction(0.1, Reactants::Two(dimer, rival), &[(dimer, -1), (rival, -1), (blocked, 1)]),
            reaction(0.3, Reactants::One(blocked), &[(dimer, 1), (rival, 1), (blocked, -1)]),
        ]
    };
    [half(0), half(1)].concat()
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, duration) = (trial.size(1 << 17), 8.0);
    let reactions = trial.upload(toggle_switch())?;
    let before = trial.random(n, |rng| [rng.u32(..30), rng.u32(..30), 0, 0, 1, 1, 0, 0])?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [u32::MAX; SPECIES]),
        ours: &|device, grid, to| {
            gillespie::launch(device, grid, &reactions.buffer, &before.buffer, duration, to)
        },
        twin: &[&reactions, &reactions.len(), &before, &duration, &n],
        expected: &|cell| simulate(&reactions, before[cell], duration, cell),
        agreement: EXACT.but_for(0.003),
    })
}
