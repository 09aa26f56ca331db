//! A step of a D2Q9 lattice Boltzmann flow on a torus with obstacles. Each direction has a plane.

use std::array;

use crate::prelude::*;

const VELOCITIES: [(isize, isize); 9] =
    [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
const OPPOSITE: [usize; 9] = [0, 3, 4, 1, 2, 7, 8, 5, 6];
const AXIS: f32 = 1.0 / 9.0;
const CORNER: f32 = 1.0 / 36.0;
const WEIGHTS: [f32; 9] = [4.0 / 9.0, AXIS, AXIS, AXIS, AXIS, CORNER, CORNER, CORNER, CORNER];

fn step(from: &[f32], solid: &[bool], side: usize, omega: f32, x: usize, y: usize) -> [f32; 9] {
    let upstream = |at: usize, velocity: isize| match velocity {
        1 => at.checked_sub(1).unwrap_or(side - 1),
        -1 if at + 1 == side => 0,
        -1 => at + 1,
        _ => at,
    };
    let arrived: [f32; 9] = array::from_fn(|q| {
        let (cx, cy) = VELOCITIES[q];
        from[(q * side + upstream(y, cy)) * side + upstream(x, cx)]
    });
    if solid[y * side + x] {
        return OPPOSITE.map(|q| arrived[q]);
    }
    let density: f32 = arrived.iter().sum();
    let (mut ux, mut uy) = (0.0, 0.0);
    for (f, (cx, cy)) in arrived.iter().zip(VELOCITIES) {
        ux += f * cx as f32;
        uy += f * cy as f32;
    }
    let (ux, uy) = (ux / density, uy / density);
    array::from_fn(|q| {
        let along = VELOCITIES[q].0 as f32 * ux + VELOCITIES[q].1 as f32 * uy;
        let series = 1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy);
        arrived[q] + omega * (WEIGHTS[q] * density * series - arrived[q])
    })
}

#[kernel(block = 128)]
fn lattice_boltzmann(from: &[f32], solid: &[bool], side: usize, omega: f32, to: &[Slot<f32>]) {
    let (x, y) = (block::index().x * block::dim().x + thread::index().x, block::index().y);
    if x >= side {
        return;
    }
    for (q, value) in step(from, solid, side, omega, x, y).into_iter().enumerate() {
        to[(q * side + y) * side + x].set(value);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (side, omega) = (trial.size(2560 * 2560).isqrt(), 1.7);
    let cells = side * side;
    let from = trial.draw(9 * cells, |rng, i| WEIGHTS[i / cells] * rng.between(0.9, 1.1));
    let (from, solid) = (trial.upload(from)?, trial.random(cells, |rng| rng.u8(..50) == 0)?);
    trial.compare(Job {
        shape: Shape::new((side.div_ceil(128), side), 128),
        output: (from.len(), f32::NAN),
        ours: &|device, grid, to| {
            lattice_boltzmann::launch(device, grid, &from.buffer, &solid.buffer, side, omega, to)
        },
        twin: &[&from, &solid, &side, &omega],
        expected: &|i| step(&from, &solid, side, omega, i % side, i % cells / side)[i / cells],
        agreement: within(1e-5),
    })
}
