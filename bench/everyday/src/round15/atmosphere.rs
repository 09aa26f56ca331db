//! A panorama of the sky, from sunlight that air and haze scatter once. Lengths are in kilometres.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use crate::prelude::*;

const GROUND: f32 = 6360.0;
const TOP: f32 = 6420.0;
const EYE: Vec3 = Vec3::new(0.0, GROUND + 2.0, 0.0);
const RAYLEIGH: Vec3 = Vec3::new(0.0058, 0.0135, 0.0331);
const MIE: f32 = 0.021;
const ASYMMETRY: f32 = 0.76;
const SUNLIGHT: f32 = 40.0;
const VIEW_STEPS: usize = 16;
const SUN_STEPS: usize = 8;

struct Ray {
    origin: Vec3,
    direction: Vec3,
}

impl Ray {
    /// How far ahead it enters and leaves a sphere round the planet's centre.
    fn crossings(&self, radius: f32) -> Option<(f32, f32)> {
        let middle = -self.origin.dot(self.direction);
        let square = middle * middle - self.origin.length_squared() + radius * radius;
        (square > 0.0).then(|| (middle - square.sqrt(), middle + square.sqrt()))
    }

    fn to_ground(&self) -> Option<f32> {
        self.crossings(GROUND).map(|(near, _)| near).filter(|&near| near > 0.0)
    }

    fn to_space(&self) -> f32 {
        self.crossings(TOP).map_or(0.0, |(_, far)| far)
    }

    fn midpoints(&self, step: f32, count: usize) -> impl Iterator<Item = Vec3> {
        (0..count).map(move |k| self.origin + self.direction * ((k as f32 + 0.5) * step))
    }
}

/// Those of air and of haze.
fn densities(point: Vec3) -> Vec2 {
    (Vec2::new(-0.125, -0.8) * (point.length() - GROUND)).exp()
}

fn radiance(sun: Vec3, [width, height]: [usize; 2], pixel: usize) -> Vec3 {
    let azimuth = TAU * (pixel % width) as f32 / width as f32;
    let elevation = 1.7 * (pixel / width) as f32 / height as f32 - 0.15;
    let ((east, north), (up, level)) = (azimuth.sin_cos(), elevation.sin_cos());
    let view = Ray { origin: EYE, direction: Vec3::new(east * level, up, north * level) };
    let step = view.to_ground().unwrap_or_else(|| view.to_space()) / VIEW_STEPS as f32;
    let (mut depth, mut air, mut haze) = (Vec2::ZERO, Vec3::ZERO, Vec3::ZERO);
    for point in view.midpoints(step, VIEW_STEPS) {
        let matter = densities(point) * step;
        depth += matter;
        let light = Ray { origin: point, direction: sun };
        if light.to_ground().is_some() {
            continue;
        }
        let step = light.to_space() / SUN_STEPS as f32;
        let total = depth + light.midpoints(step, SUN_STEPS).map(densities).sum::<Vec2>() * step;
        let passed = (-(RAYLEIGH * total.x + 1.1 * MIE * total.y)).exp();
        air += passed * matter.x;
        haze += passed * matter.y;
    }
    let cosine = view.direction.dot(sun);
    let air_phase = 3.0 / (16.0 * PI) * (1.0 + cosine * cosine);
    let spread = 1.0 + ASYMMETRY * ASYMMETRY - 2.0 * ASYMMETRY * cosine;
    let haze_phase = (1.0 - ASYMMETRY * ASYMMETRY) / (4.0 * PI) / (spread * spread.sqrt());
    (air * RAYLEIGH * air_phase + haze * (MIE * haze_phase)) * SUNLIGHT
}

#[kernel(block = 256)]
fn atmosphere(sun: Vec3, size: [usize; 2], pixels: Disjoint<[f32; 3]>) {
    for (i, pixel) in pixels {
        *pixel = radiance(sun, size, i).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let height = trial.size(1 << 19).isqrt();
    let (size, sun) = ([4 * height, height], Vec3::new(0.6, 0.2, 0.8).normalize());
    let n = size[0] * size[1];
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, [f32::NAN; 3]),
        ours: &|device, grid, to| atmosphere::launch(device, grid, sun, size, to),
        twin: &[&sun.x, &sun.y, &sun.z, &size[0], &size[1]],
        expected: &|i| radiance(sun, size, i).into(),
        // An altitude is a small difference of large lengths.
        agreement: within(5e-3).but_for(0.003),
    })
}
