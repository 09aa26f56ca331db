//! Carries a grid's velocities back to the particles of the material point method, and moves them.

use glam::{Mat3, Vec3};

use crate::prelude::*;

const PER_CELL: usize = 8;

/// Lengths are in cells.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Particle {
    position: [f32; 3],
    velocity: [f32; 3],
    velocity_gradient: [f32; 9],
    deformation: [f32; 9],
}

impl Value for Particle {
    fn agrees(self, expected: Self, tolerance: f64) -> bool {
        let vectors = |it: Self| [it.position, it.velocity];
        let matrices = |it: Self| [it.velocity_gradient, it.deformation];
        vectors(self).agrees(vectors(expected), tolerance)
            && matrices(self).agrees(matrices(expected), tolerance)
    }
}

/// The quadratic B-splines of three nodes along each axis, at an offset from the first.
fn splines(offset: Vec3) -> [Vec3; 3] {
    let (low, middle, high) = (1.5 - offset, offset - 1.0, offset - 0.5);
    [0.5 * low * low, 0.75 - middle * middle, 0.5 * high * high]
}

fn outer(a: Vec3, b: Vec3) -> Mat3 {
    Mat3::from_cols(a * b.x, a * b.y, a * b.z)
}

fn advance(velocities: View3<[f32; 3]>, position: Vec3, deformation: Mat3, step: f32) -> Particle {
    let corner = (position - 0.5).floor();
    let offset = position - corner;
    let weights = splines(offset);
    let [x, y, z] = corner.to_array().map(|it| it as usize);
    let (mut velocity, mut moment) = (Vec3::ZERO, Mat3::ZERO);
    for k in 0..3 {
        for j in 0..3 {
            for i in 0..3 {
                let weight = weights[i].x * weights[j].y * weights[k].z;
                let share = weight * Vec3::from(velocities[(x + i, y + j, z + k)]);
                velocity += share;
                moment += outer(share, Vec3::new(i as f32, j as f32, k as f32) - offset);
            }
        }
    }
    // The second moment of a quadratic spline is a quarter.
    let gradient = 4.0 * moment;
    Particle {
        position: (position + step * velocity).into(),
        velocity: velocity.into(),
        velocity_gradient: gradient.to_cols_array(),
        deformation: ((Mat3::IDENTITY + step * gradient) * deformation).to_cols_array(),
    }
}

#[kernel]
fn material_points(
    velocities: View3<[f32; 3]>,
    positions: &[[f32; 3]],
    deformations: &[[f32; 9]],
    step: f32,
    particles: Disjoint<Particle>,
) {
    for (i, particle) in particles {
        let deformation = Mat3::from_cols_array(&deformations[i]);
        *particle = advance(velocities, positions[i].into(), deformation, step);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let cells = (trial.size(1 << 19) as f64).cbrt() as usize;
    let (n, side, step) = (PER_CELL * cells.pow(3), cells + 5, 0.1_f32);
    let shape = (side, side, side);
    let velocities = trial.random(side.pow(3), |rng| rng.array(-2.0, 2.0))?;
    // The particles were sorted by cell some steps ago.
    let positions = trial.upload(trial.draw(n, |rng, i| {
        let cell = i / PER_CELL;
        [cell, cell / cells, cell / cells / cells]
            .map(|it| (it % cells) as f32 + rng.between(1.7, 3.3))
    }))?;
    let deformations = trial.random(n, |rng| {
        (Mat3::IDENTITY + Mat3::from_cols_array(&rng.array(-0.2, 0.2))).to_cols_array()
    })?;
    let unset = Particle {
        position: [f32::NAN; 3],
        velocity: [f32::NAN; 3],
        velocity_gradient: [f32::NAN; 9],
        deformation: [f32::NAN; 9],
    };
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, unset),
        ours: &|device, grid, to| {
            let velocities = velocities.buffer.shaped(shape)?;
            let (positions, deformations) = (&positions.buffer, &deformations.buffer);
            material_points::launch(device, grid, velocities, positions, deformations, step, to)
        },
        twin: &[&velocities, &side, &positions, &deformations, &step, &n],
        expected: &|i| {
            let deformation = Mat3::from_cols_array(&deformations[i]);
            advance(View3::new(&velocities, shape), positions[i].into(), deformation, step)
        },
        agreement: within(1e-5),
    })
}
