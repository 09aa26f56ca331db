//! Draws small triangles with a thread for each. A pixel keeps the nearest's depth and number.

use std::array::from_fn;

use crate::prelude::*;

/// The steps of a coordinate in one pixel.
const STEPS: i32 = 16;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Vertex {
    x: i32,
    y: i32,
    depth: u32,
}

struct Edge {
    from: Vertex,
    to: Vertex,
}

impl Edge {
    /// Twice the signed area of the triangle that it makes with a point.
    fn area(&self, x: i32, y: i32) -> i32 {
        let Self { from, to } = self;
        (to.x - from.x) * (y - from.y) - (to.y - from.y) * (x - from.x)
    }

    /// Of two triangles that share an edge, one gets the pixels on it.
    fn covers(&self, area: i32) -> bool {
        area > 0 || area == 0 && (self.to.y, self.from.x) < (self.from.y, self.to.x)
    }
}

/// The triangle is at most eight pixels across and its depths have 16 bits, so that sums fit.
fn draw(corners: &[Vertex; 3], side: usize, mut plot: impl FnMut(usize, u32)) {
    let edges: [Edge; 3] =
        from_fn(|k| Edge { from: corners[(k + 1) % 3], to: corners[(k + 2) % 3] });
    let whole = edges[0].area(corners[0].x, corners[0].y);
    if whole <= 0 {
        return;
    }
    let pixels = |[a, b, c]: [i32; 3]| {
        let first = (a.min(b).min(c) + STEPS - 1).div_euclid(STEPS);
        first.max(0)..=a.max(b).max(c).div_euclid(STEPS).min(side as i32 - 1)
    };
    for y in pixels(corners.map(|it| it.y)) {
        for x in pixels(corners.map(|it| it.x)) {
            let areas = edges.each_ref().map(|edge| edge.area(x * STEPS, y * STEPS));
            if edges.iter().zip(areas).all(|(edge, area)| edge.covers(area)) {
                let sum: u32 =
                    corners.iter().zip(areas).map(|(it, area)| it.depth * area as u32).sum();
                plot(y as usize * side + x as usize, sum / whole as u32);
            }
        }
    }
}

fn pack(depth: u32, triangle: usize) -> u64 {
    (u64::from(depth) << 32) | triangle as u64
}

#[kernel(block = 128)]
fn rasterise(triangles: &[[Vertex; 3]], side: usize, nearest: &[AtomicU64]) {
    let index = thread::global_index();
    if let Some(corners) = triangles.get(index) {
        draw(corners, side, |pixel, depth| {
            nearest[pixel].fetch_min(pack(depth, index), Ordering::Relaxed);
        });
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 22).isqrt();
    let triangles = trial.upload(trial.draw(side * side, |rng, i| {
        let [x, y] = [i % side, i / side].map(|it| it as i32 * STEPS);
        let reach = 4 * STEPS;
        from_fn(|_| Vertex {
            x: x + rng.i32(-reach..reach),
            y: y + rng.i32(-reach..reach),
            depth: rng.u32(..1 << 16),
        })
    }))?;
    trial.compare(Job {
        shape: Shape::cover(triangles.len(), 128),
        output: (side * side, u64::MAX),
        ours: &|device, grid, to| rasterise::launch(device, grid, &triangles.buffer, side, to),
        twin: &[&triangles, &triangles.len(), &side],
        expected: &|pixel| {
            let near = |place: usize| place.saturating_sub(4)..side.min(place + 5);
            let mut nearest = u64::MAX;
            for index in
                near(pixel / side).flat_map(|y| near(pixel % side).map(move |x| y * side + x))
            {
                draw(&triangles[index], side, |drawn, depth| {
                    if drawn == pixel {
                        nearest = nearest.min(pack(depth, index));
                    }
                });
            }
            nearest
        },
        agreement: EXACT,
    })
}
