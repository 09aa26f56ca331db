//! Simplifies the roads of a map by Douglas and Peucker's method, with a thread for each.

use glam::{IVec2, Vec2};

use crate::prelude::*;

const MAX_POINTS: usize = 128;

/// In the units of a tile, which is a few thousand wide.
type Point = [i16; 2];

fn widen([x, y]: Point) -> IVec2 {
    IVec2::new(x.into(), y.into())
}

struct Chord {
    from: IVec2,
    to: IVec2,
}

impl Chord {
    /// Squared distances are multiplied by this, so that they stay whole.
    fn scale(&self) -> i64 {
        self.from.distance_squared(self.to).max(1).into()
    }

    fn scaled_distance(&self, point: IVec2) -> i64 {
        let (along, offset) = (self.to - self.from, point - self.from);
        let progress = along.dot(offset);
        if progress <= 0 {
            i64::from(offset.length_squared()) * self.scale()
        } else if progress >= along.length_squared() {
            i64::from(point.distance_squared(self.to)) * self.scale()
        } else {
            i64::from(along.perp_dot(offset)).pow(2)
        }
    }
}

/// The inner point that strays furthest from the chord, if it is beyond the tolerance.
fn worst_point(road: &[Point], first: usize, last: usize, tolerance: u32) -> Option<usize> {
    let chord = Chord { from: widen(road[first]), to: widen(road[last]) };
    let distances = (first + 1..last).map(|k| (k, chord.scaled_distance(widen(road[k]))));
    let (worst, distance) = distances.max_by_key(|&(_, distance)| distance)?;
    (distance > i64::from(tolerance).pow(2) * chord.scale()).then_some(worst)
}

#[kernel]
fn polyline_simplification(points: &[Point], starts: &[u32], tolerance: u32, kept: &[Slot<u8>]) {
    let i = thread::global_index();
    let Some(&[start, end]) = starts.get(i..i + 2) else { return };
    let range = start as usize..end as usize;
    let (road, kept) = (&points[range.clone()], &kept[range]);
    for (k, flag) in kept.iter().enumerate() {
        flag.set((k == 0).into());
    }
    // The stack has the ends of the pieces that are still to do, and each starts at the one before.
    let (mut ends, mut pending, mut first) = ([0; MAX_POINTS], 1, 0);
    ends[0] = road.len() - 1;
    while let Some(&last) = ends[..pending].last() {
        if let Some(worst) = worst_point(road, first, last, tolerance) {
            ends[pending] = worst;
            pending += 1;
        } else {
            kept[last].set(1);
            first = last;
            pending -= 1;
        }
    }
}

/// The host follows only the pieces that hold the point.
fn is_kept(road: &[Point], point: usize, tolerance: u32) -> bool {
    let (mut first, mut last) = (0, road.len() - 1);
    while point != first && point != last {
        match worst_point(road, first, last, tolerance) {
            Some(worst) if worst < point => first = worst,
            Some(worst) => last = worst,
            None => return false,
        }
    }
    true
}

fn random_road(rng: &mut Rng) -> Vec<Point> {
    let mut place = Vec2::from(rng.array(0.0, 4096.0));
    let (mut heading, winding) = (rng.between(-3.0, 3.0), rng.between(0.1, 0.8));
    let len = rng.usize(16..=MAX_POINTS);
    let step = |_| {
        heading += rng.between(-winding, winding);
        place += Vec2::from_angle(heading) * rng.between(4.0, 20.0);
        place.as_i16vec2().to_array()
    };
    (0..len).map(step).collect()
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, tolerance) = (trial.size(1 << 18), 8_u32);
    let roads = trial.draw(n, |rng, _| random_road(rng));
    let (points, starts) = trial.upload_lists(&roads)?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (points.len(), u8::MAX),
        ours: &|device, grid, to| {
            let (points, starts) = (&points.buffer, &starts.buffer);
            polyline_simplification::launch(device, grid, points, starts, tolerance, to)
        },
        twin: &[&points, &starts, &tolerance, &n],
        expected: &|i| {
            let road = starts.partition_point(|&start| start as usize <= i) - 1;
            is_kept(&roads[road], i - starts[road] as usize, tolerance).into()
        },
        agreement: EXACT,
    })
}
