//! The mortar matrices that tie two unlike meshes of a flat interface in `f64`, by clipping.

use glam::{DVec2, DVec3};

use crate::prelude::*;

/// Anticlockwise.
type Triangle = [DVec2; 3];

/// Two triangles overlap in six corners at most, but rounding may add to them.
#[derive(Default)]
struct Polygon {
    corners: [DVec2; 8],
    len: usize,
}

impl Polygon {
    fn corners(&self) -> &[DVec2] {
        &self.corners[..self.len]
    }

    fn push(&mut self, corner: DVec2) {
        self.corners[self.len] = corner;
        self.len += 1;
    }

    /// The part to the left of a line, if it has an area.
    fn clip(&self, from: DVec2, to: DVec2) -> Option<Self> {
        let height = |point: DVec2| (to - from).perp_dot(point - from);
        let mut clipped = Self::default();
        let mut previous = *self.corners().last()?;
        for &corner in self.corners() {
            let (before, after) = (height(previous), height(corner));
            if (before > 0.0) != (after > 0.0) {
                clipped.push(previous.lerp(corner, before / (before - after)));
            }
            if after > 0.0 {
                clipped.push(corner);
            }
            previous = corner;
        }
        (clipped.len >= 3).then_some(clipped)
    }
}

fn shape_functions([a, b, c]: Triangle, point: DVec2) -> DVec3 {
    let scale = (b - a).perp_dot(c - a).recip();
    let (u, v) = ((point - a).perp_dot(c - a) * scale, (b - a).perp_dot(point - a) * scale);
    DVec3::new(1.0 - u - v, u, v)
}

fn coupling(own: Triangle, other: Triangle) -> Option<[DVec3; 3]> {
    let mut overlap = Polygon::default();
    own.into_iter().for_each(|corner| overlap.push(corner));
    for side in 0..3 {
        overlap = overlap.clip(other[side], other[(side + 1) % 3])?;
    }
    let (&hub, rim) = overlap.corners().split_first()?;
    let mut rows = [DVec3::ZERO; 3];
    for edge in rim.windows(2) {
        let weight = (edge[0] - hub).perp_dot(edge[1] - hub) / 6.0;
        // The midpoints of the sides integrate a quadratic exactly.
        for point in [hub.midpoint(edge[0]), edge[0].midpoint(edge[1]), edge[1].midpoint(hub)] {
            let weighted = shape_functions(other, point) * weight;
            for (row, shape) in rows.iter_mut().zip(shape_functions(own, point).to_array()) {
                *row += weighted * shape;
            }
        }
    }
    Some(rows)
}

fn matrix(nodes: &[[f64; 2]], triangles: &[[u32; 3]], pair: [u32; 2]) -> [[f64; 3]; 3] {
    let [own, other] =
        pair.map(|it| triangles[it as usize].map(|node| DVec2::from(nodes[node as usize])));
    coupling(own, other).unwrap_or_default().map(Into::into)
}

#[kernel]
fn mortar_integrals(
    nodes: &[[f64; 2]],
    triangles: &[[u32; 3]],
    pairs: &[[u32; 2]],
    matrices: Disjoint<[[f64; 3]; 3]>,
) {
    for (i, out) in matrices {
        *out = matrix(nodes, triangles, pairs[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    // The second mesh follows the first in each buffer, and lies half a cell further on.
    let side = trial.size(1 << 18).isqrt();
    let nodes = trial.upload(trial.draw(2 * side * side, |rng, i| {
        let shift = 0.5 * (i / side / side) as f64;
        [i % side, i / side % side].map(|it| it as f64 + shift + 0.3 * rng.f64())
    }))?;
    let triangles = trial.upload(trial.draw(2 * nodes.len(), |_, i| {
        let corners = if i % 2 == 0 { [0, 1, side] } else { [1, side + 1, side] };
        corners.map(|it| (i / 2 + it) as u32)
    }))?;
    let inner = side - 2;
    let pairs = trial.upload(trial.draw(16 * inner * inner, |_, i| {
        let cell = (i / 16 / inner + 1) * side + i / 16 % inner + 1;
        let near = side * side + cell - [0, 1, side, side + 1][i / 2 % 4];
        [2 * cell + i / 8 % 2, 2 * near + i % 2].map(|it| it as u32)
    }))?;
    let n = pairs.len();
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [[f64::NAN; 3]; 3]),
        ours: &|device, grid, to| {
            mortar_integrals::launch(
                device,
                grid,
                &nodes.buffer,
                &triangles.buffer,
                &pairs.buffer,
                to,
            )
        },
        twin: &[&nodes, &triangles, &pairs, &n],
        expected: &|i| matrix(&nodes, &triangles, pairs[i]),
        agreement: within(1e-11),
    })
}
