//! The sound pressure that a vibrating surface makes at each point, as Helmholtz's single layer. A
//! warp serves each point, and near panels get a finer rule than far ones.

use std::f32::consts::PI;

use glam::{Mat3, Vec2, Vec3};

use crate::prelude::*;

/// Barycentric coordinates and weights, exact to the third degree.
const NEAR_RULE: [([f32; 3], f32); 7] = [
    ([1.0 / 3.0; 3], 0.45),
    ([0.5, 0.5, 0.0], 2.0 / 15.0),
    ([0.0, 0.5, 0.5], 2.0 / 15.0),
    ([0.5, 0.0, 0.5], 2.0 / 15.0),
    ([1.0, 0.0, 0.0], 0.05),
    ([0.0, 1.0, 0.0], 0.05),
    ([0.0, 0.0, 1.0], 0.05),
];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Panel {
    centre: Vec3,
    /// The square of the distance within which one point is too few.
    near_squared: f32,
    /// A complex density times the area.
    strength: Vec2,
}

#[derive(KernelArgs)]
struct Layer<'a> {
    panels: &'a [Panel],
    corners: &'a [[[f32; 3]; 3]],
    wavenumber: f32,
}

impl Layer<'_> {
    fn green(&self, distance: f32) -> Vec2 {
        Vec2::from_angle(self.wavenumber * distance) * (4.0 * PI * distance).recip()
    }

    fn pressure(&self, panel: usize, point: Vec3) -> Vec2 {
        let Panel { centre, near_squared, strength } = self.panels[panel];
        let squared = point.distance_squared(centre);
        let mean = if squared >= near_squared {
            self.green(squared.sqrt())
        } else {
            let corners = Mat3::from_cols_array_2d(&self.corners[panel]);
            let at = |place: [f32; 3]| self.green(point.distance(corners * Vec3::from(place)));
            NEAR_RULE.iter().map(|&(place, weight)| weight * at(place)).sum()
        };
        strength.rotate(mean)
    }
}

#[kernel(block = 128)]
fn boundary_elements(layer: Layer, points: &[[f32; 3]], pressures: &[Slot<[f32; 2]>]) {
    let i = thread::global_index() / warp::size();
    let Some(&point) = points.get(i) else { return };
    let share = (warp::lane()..layer.panels.len()).step_by(warp::size());
    let own: Vec2 = share.map(|panel| layer.pressure(panel, point.into())).sum();
    let total = warp::reduce(own, |a, b| a + b);
    if warp::lane() == 0 {
        pressures[i].set(total.into());
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, side, wavenumber) = (trial.size(1 << 16), 31, 0.8);
    let on_surface = |x: f32, y: f32| [x, y, (0.4 * x).sin() * (0.3 * y).cos()];
    let corners = trial.upload(trial.draw(2 * side * side, |_, i| {
        let (x, y, half) = (i / 2 % side, i / 2 / side, i % 2);
        [(x + half, y + half), (x + 1, y), (x, y + 1)].map(|(x, y)| on_surface(x as f32, y as f32))
    }))?;
    let panels = trial.upload(trial.draw(corners.len(), |rng, i| {
        let [a, b, c] = corners[i].map(Vec3::from);
        let area = 0.5 * (b - a).cross(c - a).length();
        let strength = area * Vec2::from(rng.array(-10.0, 10.0));
        Panel { centre: (a + b + c) / 3.0, near_squared: 8.0 * area, strength }
    }))?;
    let points = trial.random(n, |rng| {
        let [x, y, z] = on_surface(rng.f32() * side as f32, rng.f32() * side as f32);
        [x, y, z + rng.between(0.2, 2.0)]
    })?;
    let layer = Layer { panels: &panels, corners: &corners, wavenumber };
    trial.compare(Job {
        shape: Shape::cover(n * trial.warp_size(), 128),
        output: (n, [f32::NAN; 2]),
        ours: &|device, grid, to| {
            let layer = LayerArgs { panels: &panels.buffer, corners: &corners.buffer, wavenumber };
            boundary_elements::launch(device, grid, layer, &points.buffer, to)
        },
        twin: &[&panels, &panels.len(), &corners, &wavenumber, &points, &n],
        expected: &|i| {
            (0..panels.len()).map(|it| layer.pressure(it, points[i].into())).sum::<Vec2>().into()
        },
        agreement: within(1e-4).but_for(0.001),
    })
}
