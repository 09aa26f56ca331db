//! A step of Cahn and Hilliard's equation for a mixture on a torus in `f64`. A block keeps its tile's
//! fractions and chemical potentials in shared memory.

use crate::prelude::*;

const WIDTH: usize = 32;
const HEIGHT: usize = 16;
const THREADS: usize = WIDTH * HEIGHT;
const REPULSION: f64 = 2.6;
const STIFFNESS: f64 = 0.5;

fn around(x: usize, y: usize) -> [(usize, usize); 4] {
    [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]
}

/// The free energy is Flory and Huggins's.
fn potential(fraction: impl Fn(usize, usize) -> f64, x: usize, y: usize) -> f64 {
    let own = fraction(x, y);
    let laplacian = around(x, y).iter().map(|&(x, y)| fraction(x, y)).sum::<f64>() - 4.0 * own;
    (own / (1.0 - own)).ln() + REPULSION * (1.0 - 2.0 * own) - STIFFNESS * laplacian
}

fn inflow(cell: impl Fn(usize, usize) -> (f64, f64), x: usize, y: usize) -> f64 {
    let (own_fraction, own_potential) = cell(x, y);
    let flows = around(x, y).map(|(x, y)| {
        let (fraction, potential) = cell(x, y);
        let mean = 0.5 * (own_fraction + fraction);
        mean * (1.0 - mean) * (potential - own_potential)
    });
    flows.iter().sum()
}

/// The torus is made of whole tiles.
#[kernel(block = THREADS)]
fn cahn_hilliard(old: View2<f64>, step: f64, new: &[Slot<f64>]) {
    let fractions = shared!([[Slot<f64>; WIDTH + 4]; HEIGHT + 4]);
    let potentials = shared!([[Slot<f64>; WIDTH + 2]; HEIGHT + 2]);
    let (left, top) = (block::index().x * WIDTH, block::index().y * HEIGHT);
    for k in (thread::rank()..(WIDTH + 4) * (HEIGHT + 4)).step_by(THREADS) {
        let (x, y) = (k % (WIDTH + 4), k / (WIDTH + 4));
        fractions[y][x].set(*old.wrapped((left, top), (x as isize - 2, y as isize - 2)));
    }
    block::sync();
    let fraction = |x: usize, y: usize| fractions[y][x].get();
    for k in (thread::rank()..(WIDTH + 2) * (HEIGHT + 2)).step_by(THREADS) {
        let (x, y) = (k % (WIDTH + 2), k / (WIDTH + 2));
        potentials[y][x].set(potential(fraction, x + 1, y + 1));
    }
    block::sync();
    let (x, y) = (thread::rank() % WIDTH, thread::rank() / WIDTH);
    let rate = inflow(|x, y| (fraction(x + 1, y + 1), potentials[y][x].get()), x + 1, y + 1);
    new[(top + y) * old.shape()[0] + left + x].set(fraction(x + 2, y + 2) + step * rate);
}

pub fn run(trial: &Trial) -> Outcome {
    let (side, step) = (trial.size(25 << 20).isqrt().next_multiple_of(WIDTH), 0.02);
    let old = trial.random(side * side, |rng| 0.2 + 0.6 * rng.f64())?;
    trial.compare(Job {
        shape: Shape::new((side / WIDTH, side / HEIGHT), THREADS),
        output: (old.len(), f64::NAN),
        ours: &|device, grid, to| {
            cahn_hilliard::launch(device, grid, old.buffer.shaped((side, side))?, step, to)
        },
        twin: &[&old, &side, &side, &step],
        expected: &|i| {
            let fraction = |x: usize, y: usize| old[y % side * side + x % side];
            let cell = |x, y| (fraction(x, y), potential(fraction, x, y));
            old[i] + step * inflow(cell, side + i % side, side + i / side)
        },
        agreement: within(1e-12),
    })
}
