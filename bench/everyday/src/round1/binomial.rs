//! Prices of American puts on a binomial tree, with a block and two rows of shared memory for each.

use crate::prelude::*;

const THREADS: usize = 128;
const STEPS: usize = 511;
const RATE: f32 = 0.04;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Put {
    spot: f32,
    strike: f32,
    years: f32,
    volatility: f32,
}

struct Tree {
    put: Put,
    /// The logarithm of one move up.
    jump: f32,
    /// The discounted chances of a move.
    up: f32,
    down: f32,
}

impl Tree {
    fn new(put: Put) -> Self {
        let interval = put.years / STEPS as f32;
        let (jump, growth) = (put.volatility * interval.sqrt(), (RATE * interval).exp());
        let chance = (growth - (-jump).exp()) / (jump.exp() - (-jump).exp());
        Self { put, jump, up: chance / growth, down: (1.0 - chance) / growth }
    }

    fn payoff(&self, step: usize, ups: usize) -> f32 {
        let price = self.put.spot * (self.jump * (2.0 * ups as f32 - step as f32)).exp();
        (self.put.strike - price).max(0.0)
    }
}

#[kernel(block = THREADS)]
fn binomial(puts: &[Put], prices: &[Slot<f32>]) {
    let [mut later, mut now] = shared!([[Slot<f32>; STEPS + 1]; 2]).each_ref();
    let (tree, own) = (Tree::new(puts[block::index().x]), thread::index().x);
    for ups in (own..=STEPS).step_by(THREADS) {
        later[ups].set(tree.payoff(STEPS, ups));
    }
    block::sync();
    for step in (0..STEPS).rev() {
        for ups in (own..=step).step_by(THREADS) {
            let held = tree.up * later[ups + 1].get() + tree.down * later[ups].get();
            now[ups].set(held.max(tree.payoff(step, ups)));
        }
        block::sync();
        std::mem::swap(&mut later, &mut now);
    }
    if own == 0 {
        prices[block::index().x].set(later[0].get());
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let puts = trial.random(trial.size(2048), |rng| Put {
        spot: rng.between(80.0, 120.0),
        strike: rng.between(80.0, 120.0),
        years: rng.between(0.5, 3.0),
        volatility: rng.between(0.15, 0.5),
    })?;
    trial.compare(Job {
        shape: Shape::new(puts.len(), THREADS),
        output: (puts.len(), f32::NAN),
        ours: &|device, grid, prices| binomial::launch(device, grid, &puts.buffer, prices),
        twin: &[&puts],
        expected: &|i| {
            let tree = Tree::new(puts[i]);
            // A payoff depends only on how many more moves went up than down.
            let payoffs = Vec::from_iter((0..=2 * STEPS).map(|it| tree.payoff(STEPS + it, it)));
            let payoff = |step: usize, ups: usize| payoffs[STEPS + 2 * ups - step];
            let mut values = Vec::from_iter((0..=STEPS).map(|ups| payoff(STEPS, ups)));
            for step in (0..STEPS).rev() {
                for ups in 0..=step {
                    let held = tree.up * values[ups + 1] + tree.down * values[ups];
                    values[ups] = held.max(payoff(step, ups));
                }
            }
            values[0]
        },
        agreement: within(5e-3),
    })
}
