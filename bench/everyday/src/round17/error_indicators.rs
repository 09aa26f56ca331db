//! The error of a solution of the heat equation on each linear triangle in `f64`, as estimated from
//! its source and from the jumps of the flux across its sides.

use glam::DVec2;

use crate::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Side {
    /// The triangle beyond it.
    Inner(u32),
    /// The heat that flows out for each unit of length.
    Flux(f32),
    FixedTemperature,
}

/// The corners run anticlockwise, and each side starts at the corner of its number.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Triangle {
    corners: [u32; 3],
    material: u32,
    sides: [Side; 3],
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Material {
    conductivity: f64,
    source: f64,
}

struct Solution<'a> {
    triangles: &'a [Triangle],
    materials: &'a [Material],
    points: &'a [[f64; 2]],
    temperatures: &'a [f64],
}

impl Solution<'_> {
    fn flux(&self, triangle: &Triangle) -> DVec2 {
        let [a, b, c] = triangle.corners.map(|it| DVec2::from(self.points[it as usize]));
        let [at_a, at_b, at_c] = triangle.corners.map(|it| self.temperatures[it as usize]);
        let turned_gradient = (b - a) * (at_c - at_a) - (c - a) * (at_b - at_a);
        let conductivity = self.materials[triangle.material as usize].conductivity;
        turned_gradient.perp() * (-conductivity / (b - a).perp_dot(c - a))
    }

    fn error(&self, index: usize) -> f64 {
        let triangle = &self.triangles[index];
        let [a, b, c] = triangle.corners.map(|it| DVec2::from(self.points[it as usize]));
        let (edges, flux) = ([b - a, c - b, a - c], self.flux(triangle));
        let jump_squared = |(side, edge): (&Side, DVec2)| match *side {
            Side::Inner(other) => {
                // The two triangles share the blame.
                0.5 * (flux - self.flux(&self.triangles[other as usize])).perp_dot(edge).powi(2)
            }
            Side::Flux(given) => (flux.perp_dot(edge) - f64::from(given) * edge.length()).powi(2),
            Side::FixedTemperature => 0.0,
        };
        let jumps: f64 = triangle.sides.iter().zip(edges).map(jump_squared).sum();
        let Material { conductivity, source } = self.materials[triangle.material as usize];
        let diameter_squared = edges.iter().map(|it| it.length_squared()).fold(0.0, f64::max);
        let area = 0.5 * edges[0].perp_dot(edges[1]);
        ((diameter_squared * area * source * source + jumps) / conductivity).sqrt()
    }
}

#[kernel(block = 256)]
fn error_indicators(
    triangles: &[Triangle],
    materials: &[Material],
    points: &[[f64; 2]],
    temperatures: &[f64],
    errors: Disjoint<f64>,
) {
    let solution = Solution { triangles, materials, points, temperatures };
    for (i, error) in errors {
        *error = solution.error(i);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 23);
    let width = 1 << (n.ilog2() / 2);
    let (height, stride) = (n / 2 / width, width + 1);
    let points = trial.upload(trial.draw(stride * (height + 1), |rng, i| {
        [i % stride, i / stride].map(|it| it as f64 + 0.3 * rng.f64())
    }))?;
    let temperatures = trial.random(points.len(), Rng::f64)?;
    let materials =
        trial.random(8, |rng| Material { conductivity: 0.5 + rng.f64(), source: rng.f64() })?;
    let triangles = trial.upload(trial.draw(n, |rng, i| {
        let (x, y, heat) = (i / 2 % width, i / 2 / width, Side::Flux(rng.f32()));
        let inner = |triangle: usize| Side::Inner(triangle as u32);
        let (corners, sides) = if i % 2 == 0 {
            let below = if y > 0 { inner(i + 1 - 2 * width) } else { Side::FixedTemperature };
            let right = if x + 1 < width { inner(i + 3) } else { heat };
            ([0, 1, stride + 1], [below, right, inner(i + 1)])
        } else {
            let above = if y + 1 < height { inner(i - 1 + 2 * width) } else { heat };
            let left = if x > 0 { inner(i - 3) } else { heat };
            ([0, stride + 1, stride], [inner(i - 1), above, left])
        };
        let corners = corners.map(|it| (y * stride + x + it) as u32);
        Triangle { corners, material: rng.u32(..8), sides }
    }))?;
    let solution = Solution {
        triangles: &triangles,
        materials: &materials,
        points: &points,
        temperatures: &temperatures,
    };
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, f64::NAN),
        ours: &|device, grid, to| {
            let (triangles, materials) = (&triangles.buffer, &materials.buffer);
            let (points, temperatures) = (&points.buffer, &temperatures.buffer);
            error_indicators::launch(device, grid, triangles, materials, points, temperatures, to)
        },
        twin: &[&triangles, &materials, &points, &temperatures, &n],
        expected: &|i| solution.error(i),
        agreement: within(1e-12),
    })
}
