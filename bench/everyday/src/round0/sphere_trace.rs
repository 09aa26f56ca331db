//! The depth of each pixel in a field of distances: a loop of 96 steps with two early exits.

use glam::{Vec2, Vec3};

use crate::prelude::*;

const STEPS: usize = 96;
const FAR: f32 = 40.0;

/// A floor, and a ball in a ring on each of its squares.
fn distance_to_scene(point: Vec3) -> f32 {
    let repeat = |x: f32| x - 4.0 * (x * 0.25).floor() - 2.0;
    let local = Vec3::new(repeat(point.x), point.y - 1.0, repeat(point.z));
    let ball = local.length() - 0.7;
    let ring = Vec2::new(Vec2::new(local.x, local.z).length() - 1.3, local.y).length() - 0.2;
    point.y.min(ball).min(ring)
}

fn depth_at(pixel: usize, side: usize) -> f32 {
    let [x, y] = [pixel % side, pixel / side].map(|it| it as f32 / side as f32);
    let (eye, direction) = (Vec3::new(0.3, 3.0, 0.0), Vec3::new(x - 0.5, 0.1 - y, 1.0).normalize());
    let mut depth = 0.0;
    for _ in 0..STEPS {
        let distance = distance_to_scene(eye + direction * depth);
        if distance < 1e-3 {
            return depth;
        }
        depth += distance;
        if depth > FAR {
            break;
        }
    }
    FAR
}

#[kernel(block = 128)]
fn sphere_trace(side: usize, depths: Disjoint<f32>) {
    for (pixel, depth) in depths {
        *depth = depth_at(pixel, side);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 22).isqrt();
    trial.compare(Job {
        shape: Shape::cover(side * side, 128),
        output: (side * side, f32::NAN),
        ours: &|device, grid, depths| sphere_trace::launch(device, grid, side, depths),
        twin: &[&side],
        expected: &|pixel| depth_at(pixel, side),
        agreement: within(1e-3).but_for(0.005),
    })
}
