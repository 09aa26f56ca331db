//! The height of a planet's terrain at each point, from octaves of Perlin's noise folded into ridges.

use std::f32::consts::{PI, TAU};

use glam::{FloatExt, IVec3, Vec3};

use crate::prelude::*;

const PERIOD: usize = 256;

struct Lattice<'a> {
    permutation: &'a [u8],
    gradients: &'a [[f32; 3]],
}

impl Lattice<'_> {
    fn gradient(&self, corner: IVec3) -> Vec3 {
        let stir = |hash: u8, at: i32| self.permutation[usize::from(hash.wrapping_add(at as u8))];
        self.gradients[usize::from(corner.to_array().into_iter().fold(0, stir))].into()
    }

    fn noise(&self, point: Vec3) -> f32 {
        let cell = point.floor();
        let part = point - cell;
        let ease = part * part * part * (part * (part * 6.0 - 15.0) + 10.0);
        let corner = |x, y, z| {
            let step = IVec3::new(x, y, z);
            self.gradient(cell.as_ivec3() + step).dot(part - step.as_vec3())
        };
        let edge = |y, z| corner(0, y, z).lerp(corner(1, y, z), ease.x);
        let face = |z| edge(0, z).lerp(edge(1, z), ease.y);
        face(0).lerp(face(1), ease.z)
    }

    /// Each octave weights the next, so that valleys stay smooth.
    fn ridges(&self, mut point: Vec3, octaves: usize) -> f32 {
        let (mut height, mut amplitude, mut weight) = (0.0, 1.0, 1.0);
        for _ in 0..octaves {
            let ridge = (1.0 - self.noise(point).abs()).powi(2) * weight;
            height += amplitude * ridge;
            weight = (1.5 * ridge).min(1.0);
            amplitude *= 0.5;
            point *= 2.0;
        }
        height
    }
}

#[kernel(block = 256)]
fn gradient_noise(
    permutation: &[u8],
    gradients: &[[f32; 3]],
    octaves: usize,
    points: &[[f32; 3]],
    heights: Disjoint<f32>,
) {
    let lattice = Lattice { permutation, gradients };
    for (i, height) in heights {
        *height = lattice.ridges(points[i].into(), octaves);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (side, octaves) = (trial.size(1 << 22).isqrt(), 8);
    let mut permutation = Vec::from_iter(0..=u8::MAX);
    trial.rng().shuffle(&mut permutation);
    let permutation = trial.upload(permutation)?;
    let gradients =
        trial.random(PERIOD, |rng| Vec3::from(rng.array(-1.0, 1.0)).normalize().to_array())?;
    let points = trial.upload(trial.draw(side * side, |_, i| {
        let (y, x) = (TAU * (i % side) as f32 / side as f32).sin_cos();
        let (breadth, z) = (PI * (i / side) as f32 / side as f32).sin_cos();
        [x * breadth, y * breadth, z].map(|it| 3.0 * it)
    }))?;
    let lattice = Lattice { permutation: &permutation, gradients: &gradients };
    trial.compare(Job {
        shape: Shape::cover(points.len(), 256),
        output: (points.len(), f32::NAN),
        ours: &|device, grid, to| {
            let (permutation, gradients) = (&permutation.buffer, &gradients.buffer);
            let points = &points.buffer;
            gradient_noise::launch(device, grid, permutation, gradients, octaves, points, to)
        },
        twin: &[&permutation, &gradients, &octaves, &points, &points.len()],
        expected: &|i| lattice.ridges(points[i].into(), octaves),
        agreement: within(1e-4),
    })
}
