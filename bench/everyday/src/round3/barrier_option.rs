//! Monte Carlo prices of a call that is void once the price leaves a band. A block gives one mean.

use crate::prelude::*;

const THREADS: usize = 128;
const PATHS: u32 = 8;

#[derive(Clone, Copy, DeviceCopy)]
struct Contract {
    strike: f32,
    floor: f32,
    ceiling: f32,
    drift: f32,
    volatility: f32,
    steps: usize,
}

/// Normal deviates by the polar method, which makes two at a time.
struct Normals {
    state: u64,
    spare: Option<f32>,
}

impl Normals {
    fn new(stream: usize) -> Self {
        Self { state: (stream as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15), spare: None }
    }

    fn signed_unit(&mut self) -> f32 {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        (self.state >> 52) as f32 / 2048.0 - 1.0
    }

    fn draw(&mut self) -> f32 {
        self.spare.take().unwrap_or_else(|| {
            loop {
                let (u, v) = (self.signed_unit(), self.signed_unit());
                let squared = u * u + v * v;
                if squared > 0.0 && squared < 1.0 {
                    let scale = (-2.0 * squared.ln() / squared).sqrt();
                    self.spare = Some(v * scale);
                    break u * scale;
                }
            }
        })
    }
}

impl Contract {
    fn payoff(&self, normals: &mut Normals) -> f32 {
        let end = (0..self.steps).try_fold(100.0, |price: f32, _| {
            let next = price * (self.drift + self.volatility * normals.draw()).exp();
            (self.floor..self.ceiling).contains(&next).then_some(next)
        });
        end.map_or(0.0, |price| (price - self.strike).max(0.0))
    }

    fn total(&self, stream: usize) -> f32 {
        let mut normals = Normals::new(stream);
        (0..PATHS).map(|_| self.payoff(&mut normals)).sum()
    }
}

#[kernel(block = THREADS)]
fn barrier_option(contract: Contract, means: &[Slot<f32>]) {
    let total = block::reduce(contract.total(thread::global_index()), |a, b| a + b);
    if thread::rank() == 0 {
        means[block::index().x].set(total / (THREADS as f32 * PATHS as f32));
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let blocks = trial.size(1024);
    let (strike, floor, ceiling, drift, volatility, steps) = (98.0, 85.0, 125.0, 1e-4, 0.02, 48);
    let contract = Contract { strike, floor, ceiling, drift, volatility, steps };
    trial.compare(Job {
        shape: Shape::new(blocks, THREADS),
        output: (blocks, f32::NAN),
        ours: &|device, grid, means| barrier_option::launch(device, grid, contract, means),
        twin: &[&strike, &floor, &ceiling, &drift, &volatility, &steps],
        expected: &|block| {
            let totals = (0..THREADS).map(|thread| contract.total(block * THREADS + thread));
            totals.sum::<f32>() / (THREADS as f32 * PATHS as f32)
        },
        // A single path that rounds to the other side of a barrier changes its mean.
        agreement: within(1e-4).but_for(0.15),
    })
}
