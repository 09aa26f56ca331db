//! The intersection over union of pairs of rotated boxes, by clipping one to the sides of the other.

use glam::Vec2;

use crate::prelude::*;

/// Eight are enough in exact arithmetic.
const MOST_CORNERS: usize = 12;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Rectangle {
    centre: [f32; 2],
    half_sides: [f32; 2],
    angle: f32,
}

impl Rectangle {
    fn corners(&self) -> [Vec2; 4] {
        let ([x, y], turn) = (self.half_sides, Vec2::from_angle(self.angle));
        [[x, y], [-x, y], [-x, -y], [x, -y]]
            .map(|it| Vec2::from(self.centre) + turn.rotate(it.into()))
    }

    fn area(&self) -> f32 {
        4.0 * self.half_sides[0] * self.half_sides[1]
    }
}

#[derive(Default)]
struct Polygon {
    corners: [Vec2; MOST_CORNERS],
    len: usize,
}

impl Polygon {
    fn push(&mut self, corner: Vec2) {
        self.corners[self.len] = corner;
        self.len += 1;
    }

    fn edges(&self) -> impl Iterator<Item = (Vec2, Vec2)> {
        let corners = &self.corners[..self.len];
        corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
    }

    /// The part that is to the left of the line through two points.
    fn clip(&self, from: Vec2, to: Vec2) -> Self {
        let mut kept = Self::default();
        for (a, b) in self.edges() {
            let [a_side, b_side] = [a, b].map(|it| (to - from).perp_dot(it - from));
            if a_side >= 0.0 {
                kept.push(a);
            }
            if (a_side >= 0.0) != (b_side >= 0.0) {
                kept.push(a + (b - a) * (a_side / (a_side - b_side)));
            }
        }
        kept
    }
}

fn overlap([first, second]: &[Rectangle; 2]) -> f32 {
    let (mut common, window) = (Polygon::default(), second.corners());
    first.corners().into_iter().for_each(|corner| common.push(corner));
    for side in 0..4 {
        common = common.clip(window[side], window[(side + 1) % 4]);
        if common.len == 0 {
            return 0.0;
        }
    }
    let area = 0.5 * common.edges().map(|(a, b)| a.perp_dot(b)).sum::<f32>();
    area / (first.area() + second.area() - area)
}

#[kernel(block = 128)]
fn box_overlap(pairs: &[[Rectangle; 2]], overlaps: Disjoint<f32>) {
    for (i, result) in overlaps {
        *result = overlap(&pairs[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 21);
    let pairs = trial.random(n, |rng| {
        [(); 2].map(|()| Rectangle {
            centre: rng.array(-1.0, 1.0),
            half_sides: rng.array(0.4, 1.2),
            angle: rng.between(-3.0, 3.0),
        })
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, f32::NAN),
        ours: &|device, grid, overlaps| box_overlap::launch(device, grid, &pairs.buffer, overlaps),
        twin: &[&pairs, &n],
        expected: &|i| overlap(&pairs[i]),
        agreement: within(1e-4),
    })
}
