//! How much of the sky each pixel sees, from the horizons that a buffer of depths shows round it.

use std::array::from_fn;
use std::f32::consts::TAU;

use glam::{IVec2, Vec2, Vec3};

use crate::prelude::*;

const DIRECTIONS: usize = 8;
const STEPS: usize = 4;
const FOCAL_LENGTH: f32 = 1024.0;
const RADIUS: f32 = 0.25;
const BIAS: f32 = 0.1;

/// Nearby pixels look in different directions, so that a blur can hide the bands.
type Fan = [[f32; 2]; DIRECTIONS];

struct Screen<'a> {
    depths: &'a [f32],
    size: IVec2,
}

impl Screen<'_> {
    /// In the camera's frame. `None` off the screen and in the sky.
    fn point(&self, pixel: IVec2) -> Option<Vec3> {
        if pixel.cmplt(IVec2::ZERO).any() || pixel.cmpge(self.size).any() {
            return None;
        }
        let depth = self.depths[(pixel.y * self.size.x + pixel.x) as usize];
        let slope = (pixel - self.size / 2).as_vec2() / FOCAL_LENGTH;
        depth.is_finite().then(|| slope.extend(1.0) * depth)
    }

    /// The side whose depth changes less is the likelier to be on the same surface.
    fn tangent(&self, pixel: IVec2, centre: Vec3, axis: IVec2) -> Option<Vec3> {
        let ahead = self.point(pixel + axis).map(|it| it - centre);
        let behind = self.point(pixel - axis).map(|it| centre - it);
        match (ahead, behind) {
            (Some(ahead), Some(behind)) if behind.z.abs() < ahead.z.abs() => Some(behind),
            _ => ahead.or(behind),
        }
    }

    fn openness(&self, fans: &[Fan], (x, y): (usize, usize)) -> Option<f32> {
        let pixel = IVec2::new(x as i32, y as i32);
        let centre = self.point(pixel)?;
        let across = self.tangent(pixel, centre, IVec2::X)?;
        let normal = self.tangent(pixel, centre, IVec2::Y)?.cross(across).normalize();
        let stride = (RADIUS * FOCAL_LENGTH / STEPS as f32 / centre.z).max(1.0);
        let horizon = |direction: Vec2| {
            (1..=STEPS)
                .map(|step| (direction * (stride * step as f32)).round().as_ivec2())
                .filter_map(|offset| self.point(pixel + offset))
                .map(|point| {
                    let towards = point - centre;
                    let fade = (1.0 - towards.length_squared() / (RADIUS * RADIUS)).max(0.0);
                    (normal.dot(towards) / towards.length() - BIAS) * fade
                })
                .fold(0.0, f32::max)
        };
        let hidden: f32 = fans[y % 4 * 4 + x % 4].iter().map(|&it| horizon(it.into())).sum();
        Some(1.0 - hidden / DIRECTIONS as f32)
    }
}

#[kernel(block = (32, 8))]
fn ambient_occlusion(depths: &[f32], fans: &[Fan], image: DisjointTiles<f32, 32, 8>) {
    let screen = Screen { depths, size: IVec2::new(image.width() as i32, image.height() as i32) };
    for (place, pixel) in image.elements() {
        *pixel = screen.openness(fans, place).unwrap_or(1.0);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 22).isqrt() - 3;
    let depths = trial.upload(trial.draw(side * side, |rng, i| {
        let (x, y) = (i % side, i / side);
        let bumps = (0.11 * x as f32).sin() * (0.07 * y as f32).cos();
        match (x / 37 * 5 + y / 29 * 3) % 13 {
            0 => f32::INFINITY,
            layer => 6.0 + 0.06 * layer as f32 + 0.1 * bumps + 0.002 * rng.f32(),
        }
    }))?;
    let fans = trial.random(16, |rng| -> Fan {
        let turn = rng.f32();
        from_fn(|k| Vec2::from_angle(TAU * (k as f32 + turn) / DIRECTIONS as f32).into())
    })?;
    let screen = Screen { depths: &depths.host, size: IVec2::splat(side as i32) };
    trial.compare(Job {
        shape: Shape::new((side.div_ceil(32), side.div_ceil(8)), (32, 8)),
        output: (side * side, f32::NAN),
        ours: &|device, grid, to| {
            let image = to.rows_mut(side)?;
            ambient_occlusion::launch(device, grid, &depths.buffer, &fans.buffer, image)
        },
        twin: &[&depths, &fans, &side, &side],
        expected: &|i| screen.openness(&fans, (i % side, i / side)).unwrap_or(1.0),
        // A tangent is the difference of two points that are a thousand times as long.
        agreement: within(2e-3),
    })
}
