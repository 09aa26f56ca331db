//! A Jacobi sweep for the times at which a front reaches the vertices of a surface of triangles.

use glam::Vec3;

use crate::prelude::*;

#[derive(KernelArgs)]
struct Surface<'a> {
    points: &'a [[f32; 3]],
    /// Where each vertex's list of `rims` starts.
    starts: &'a [u32],
    /// The edges that face a vertex in its triangles.
    rims: &'a [[u32; 2]],
}

/// A vertex that the front has reached, relative to the one that is being updated.
#[derive(Clone, Copy)]
struct Known {
    offset: Vec3,
    time: f32,
}

impl Known {
    fn along_edge(self, slowness: f32) -> f32 {
        self.time + slowness * self.offset.length()
    }
}

/// `None` unless a plane wave through both ends comes from between them.
fn across_face(a: Known, b: Known, slowness: f32) -> Option<f32> {
    let rim = b.offset - a.offset;
    let length = rim.length();
    let cosine = (b.time - a.time) / (slowness * length);
    if cosine.abs() >= 1.0 {
        return None;
    }
    let sine = (1.0 - cosine * cosine).sqrt();
    let (foot, height) = (-a.offset.dot(rim) / length, a.offset.cross(rim).length() / length);
    let crossing = foot - height * cosine / sine;
    (0.0..=length)
        .contains(&crossing)
        .then_some(a.time + slowness * (foot * cosine + height * sine))
}

impl Surface<'_> {
    fn arrival(&self, times: &[f32], slowness: f32, vertex: usize) -> f32 {
        let here = Vec3::from(self.points[vertex]);
        let known = |other: u32| {
            let time = times[other as usize];
            time.is_finite()
                .then(|| Known { offset: Vec3::from(self.points[other as usize]) - here, time })
        };
        self.rims[self.starts[vertex] as usize..self.starts[vertex + 1] as usize]
            .iter()
            .filter_map(|rim| match rim.map(known) {
                [Some(a), Some(b)] => across_face(a, b, slowness)
                    .or_else(|| Some(a.along_edge(slowness).min(b.along_edge(slowness)))),
                [Some(end), None] | [None, Some(end)] => Some(end.along_edge(slowness)),
                [None, None] => None,
            })
            .fold(times[vertex], f32::min)
    }
}

#[kernel(block = 256)]
fn eikonal(surface: Surface, slowness: &[f32], old: &[f32], new: Disjoint<f32>) {
    for (vertex, time) in new {
        *time = surface.arrival(old, slowness[vertex], vertex);
    }
}

/// Each square of a grid is cut along the diagonal that `rising` gives it.
fn rims_of(rising: &[bool], side: usize, vertex: usize) -> Vec<[u32; 2]> {
    let (x, y, mut rims) = (vertex % side, vertex / side, Vec::new());
    let beside = |at: usize| [at.wrapping_sub(1), at + 1].into_iter().filter(|&it| it < side);
    for (u, v) in beside(x).flat_map(|u| beside(y).map(move |v| (u, v))) {
        let [a, corner, b] = [(u, y), (u, v), (x, v)].map(|(x, y)| (y * side + x) as u32);
        if rising[y.min(v) * side + x.min(u)] == ((u > x) == (v > y)) {
            rims.extend([[a, corner], [corner, b]]);
        } else {
            rims.push([a, b]);
        }
    }
    rims
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(6 << 20).isqrt();
    let (n, place) = (side * side, |i: usize| [(i % side) as f32, (i / side) as f32]);
    let points = trial.upload(trial.draw(n, |rng, i| {
        let [x, y] = place(i).map(|it| it + rng.between(0.0, 0.3));
        [x, y, (0.2 * x).sin() * (0.3 * y).cos()]
    }))?;
    let rising = trial.draw(n, |rng, _| rng.bool());
    let (rims, starts) = trial.upload_lists(&trial.draw(n, |_, i| rims_of(&rising, side, i)))?;
    let slowness = trial.random(n, |rng| rng.between(0.6, 1.2))?;
    let old = trial.upload(trial.draw(n, |rng, i| {
        let [x, y] = place(i).map(|it| it % 41.0 - 20.0);
        if rng.u8(..6) == 0 { f32::INFINITY } else { x.hypot(y) + rng.between(0.0, 0.5) }
    }))?;
    let surface = Surface { points: &points, starts: &starts, rims: &rims };
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, f32::NAN),
        ours: &|device, grid, to| {
            let surface =
                SurfaceArgs { points: &points.buffer, starts: &starts.buffer, rims: &rims.buffer };
            eikonal::launch(device, grid, surface, &slowness.buffer, &old.buffer, to)
        },
        twin: &[&points, &starts, &rims, &slowness, &old, &n],
        expected: &|i| surface.arrival(&old, slowness[i], i),
        agreement: within(1e-5),
    })
}
