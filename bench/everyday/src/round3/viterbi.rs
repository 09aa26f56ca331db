//! The likeliest states of a hidden Markov model, with a thread and a table of choices for each series.

use std::array;

use crate::prelude::*;

const STATES: usize = 6;
const STEPS: usize = 48;

/// The logarithm of a chance for each state.
type Scores = [f32; STATES];

/// The first of the greatest scores, with its place.
fn best(scores: impl Iterator<Item = f32>) -> (usize, f32) {
    scores.enumerate().fold((0, f32::NEG_INFINITY), |a, b| if b.1 > a.1 { b } else { a })
}

/// `arrivals` has a row for each state that is entered, and `emissions` one for each symbol.
fn decode(arrivals: &[Scores], emissions: &[Scores], symbols: &[u8; STEPS]) -> [u8; STEPS] {
    let mut came_from = [[0_u8; STATES]; STEPS];
    let mut scores = emissions[usize::from(symbols[0])];
    for (choices, &symbol) in came_from.iter_mut().zip(symbols).skip(1) {
        scores = array::from_fn(|state| {
            let (from, score) = best(scores.iter().zip(&arrivals[state]).map(|(a, b)| a + b));
            choices[state] = from as u8;
            score + emissions[usize::from(symbol)][state]
        });
    }
    let (mut path, mut state) = ([0; STEPS], best(scores.into_iter()).0 as u8);
    for (visited, choices) in path.iter_mut().zip(&came_from).rev() {
        *visited = state;
        state = choices[usize::from(state)];
    }
    path
}

#[kernel(block = 128)]
fn viterbi(
    arrivals: &[Scores],
    emissions: &[Scores],
    series: &[[u8; STEPS]],
    paths: Disjoint<[u8; STEPS]>,
) {
    for (i, path) in paths {
        *path = decode(arrivals, emissions, &series[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 19);
    let arrivals = trial.random(STATES, |rng| rng.array(-3.0, -1.0))?;
    let emissions = trial.random(20, |rng| rng.array(-5.0, -2.0))?;
    let series = trial.random(n, |rng| [(); STEPS].map(|()| rng.u8(..20)))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [u8::MAX; STEPS]),
        ours: &|device, grid, to| {
            viterbi::launch(device, grid, &arrivals.buffer, &emissions.buffer, &series.buffer, to)
        },
        twin: &[&arrivals, &emissions, &series, &n],
        expected: &|i| decode(&arrivals, &emissions, &series[i]),
        agreement: EXACT,
    })
}
