//! Spreads the charge of particles over a periodic grid with quadratic weights, by atomic sums.

use crate::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Particle {
    position: [f32; 3],
    charge: f32,
}

/// The three nearest points of an axis, each with its weight.
fn spread(position: f32, side: usize) -> [(usize, f32); 3] {
    let offset = position.fract() - 0.5;
    let nearest = position as usize;
    [
        ((nearest + side - 1) % side, 0.5 * (0.5 - offset).powi(2)),
        (nearest, 0.75 - offset * offset),
        ((nearest + 1) % side, 0.5 * (0.5 + offset).powi(2)),
    ]
}

fn deposit(particle: &Particle, side: usize, mut add: impl FnMut(usize, f32)) {
    let [xs, ys, zs] = particle.position.map(|it| spread(it, side));
    for (z, z_weight) in zs {
        for (y, y_weight) in ys {
            for (x, x_weight) in xs {
                add((z * side + y) * side + x, particle.charge * z_weight * y_weight * x_weight);
            }
        }
    }
}

#[kernel(block = 256)]
fn charge_deposit(particles: &[Particle], side: usize, density: &[AtomicF32]) {
    for particle in particles.iter().skip(thread::global_index()).step_by(grid::threads()) {
        deposit(particle, side, |point, charge| {
            density[point].fetch_add(charge, Ordering::Relaxed);
        });
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = (trial.size(96 * 96 * 96) as f64).cbrt().round() as usize;
    // The particles are nearly in the order of their cells, as they are some steps after a sort.
    let particles = trial.upload(trial.draw(3 * side.pow(3), |rng, i| {
        let cell = [1, side, side * side].map(|stride| i / 3 / stride % side);
        let position = cell.map(|it| (it as f32 + rng.between(0.0, 2.0)) % side as f32);
        Particle { position, charge: rng.between(-1.0, 2.0) }
    }))?;
    let mut density = vec![0.0; side.pow(3)];
    particles.iter().for_each(|it| deposit(it, side, |point, charge| density[point] += charge));
    trial.compare(Job {
        shape: Shape::new(trial.size(2048), 256),
        output: (density.len(), 0.0),
        ours: &|device, grid, to| charge_deposit::launch(device, grid, &particles.buffer, side, to),
        twin: &[&particles, &particles.len(), &side],
        expected: &|point| density[point],
        agreement: within(1e-4),
    })
}
