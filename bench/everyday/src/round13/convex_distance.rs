//! The gap between pairs of convex bodies in a plane, by Gilbert, Johnson and Keerthi's method.

use std::f32::consts::TAU;

use glam::Vec2;

use crate::prelude::*;

const MOST_STEPS: usize = 20;
const TOLERANCE: f32 = 1e-4;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Outline {
    Ellipse { radii: Vec2 },
    Rectangle { half_sides: Vec2 },
    Polygon { first: u32, len: u32 },
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Body {
    position: Vec2,
    /// The cosine and the sine of its angle.
    heading: Vec2,
    outline: Outline,
}

impl Body {
    /// Its farthest point in a direction.
    fn support(&self, corners: &[[f32; 2]], direction: Vec2) -> Vec2 {
        let local = Vec2::new(self.heading.dot(direction), self.heading.perp_dot(direction));
        let point = match self.outline {
            Outline::Ellipse { radii } => radii * (radii * local).normalize(),
            Outline::Rectangle { half_sides } => half_sides.copysign(local),
            Outline::Polygon { first, len } => corners[first as usize..][..len as usize]
                .iter()
                .map(|&corner| Vec2::from(corner))
                .max_by(|a, b| a.dot(local).total_cmp(&b.dot(local)))
                .expect("a polygon has corners"),
        };
        self.position + self.heading.rotate(point)
    }
}

fn nearest_to_origin(from: Vec2, to: Vec2) -> Vec2 {
    let edge = to - from;
    match -from.dot(edge) {
        along if along <= 0.0 => from,
        along if along >= edge.length_squared() => to,
        along => from + edge * (along / edge.length_squared()),
    }
}

/// `None` if they touch.
fn gap(first: &Body, second: &Body, corners: &[[f32; 2]]) -> Option<f32> {
    let support =
        |towards: Vec2| first.support(corners, towards) - second.support(corners, -towards);
    let mut nearest = support(Vec2::X);
    let (mut a, mut b) = (nearest, nearest);
    for _ in 0..MOST_STEPS {
        let squared = nearest.length_squared();
        if squared < TOLERANCE * TOLERANCE {
            return None;
        }
        let c = support(-nearest);
        if squared - nearest.dot(c) <= TOLERANCE * squared {
            break;
        }
        let turns = [a.perp_dot(b), b.perp_dot(c), c.perp_dot(a)];
        if turns.iter().all(|&it| it > 0.0) || turns.iter().all(|&it| it < 0.0) {
            return None;
        }
        let [with_a, with_b] = [a, b].map(|end| nearest_to_origin(end, c));
        if with_a.length_squared() < with_b.length_squared() {
            (b, nearest) = (c, with_a);
        } else {
            (a, nearest) = (c, with_b);
        }
    }
    Some(nearest.length())
}

#[kernel(block = 128)]
fn convex_distance(bodies: &[Body], corners: &[[f32; 2]], pairs: &[[u32; 2]], gaps: Disjoint<f32>) {
    for (i, distance) in gaps {
        let [first, second] = pairs[i].map(|body| &bodies[body as usize]);
        *distance = gap(first, second, corners).unwrap_or(0.0);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(3 << 20);
    let polygons = trial.draw(200, |rng, _| {
        let (len, radius) = (rng.usize(3..=8), rng.between(0.5, 1.2));
        let corner = |k| radius * Vec2::from_angle(TAU * (k as f32 + 0.6 * rng.f32()) / len as f32);
        (0..len).map(corner).map(Vec2::into).collect::<Vec<[f32; 2]>>()
    });
    let (corners, starts) = trial.upload_lists(&polygons)?;
    let count = n / 4;
    let bodies = trial.random(count, |rng| {
        let (sizes, polygon) = (Vec2::from(rng.array(0.3, 1.2)), rng.usize(..polygons.len()));
        let outline = match rng.u8(..3) {
            0 => Outline::Ellipse { radii: sizes },
            1 => Outline::Rectangle { half_sides: sizes },
            _ => Outline::Polygon { first: starts[polygon], len: polygons[polygon].len() as u32 },
        };
        let heading = Vec2::from_angle(TAU * rng.f32());
        Body { position: rng.array(-2.5, 2.5).into(), heading, outline }
    })?;
    let pairs =
        trial.draw(n, |rng, i| [i / 4, (i / 4 + rng.usize(1..200)) % count].map(|it| it as u32));
    let pairs = trial.upload(pairs)?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, f32::NAN),
        ours: &|device, grid, to| {
            convex_distance::launch(
                device,
                grid,
                &bodies.buffer,
                &corners.buffer,
                &pairs.buffer,
                to,
            )
        },
        twin: &[&bodies, &corners, &pairs, &n],
        expected: &|i| {
            let [first, second] = pairs[i].map(|body| &bodies[body as usize]);
            gap(first, second, &corners).unwrap_or(0.0)
        },
        agreement: within(1e-3).but_for(0.001),
    })
}
