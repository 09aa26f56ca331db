//! The first of many polygons that holds each point, by its box and then by counting crossings.

use std::f32::consts::TAU;

use crate::prelude::*;

type Point = [f32; 2];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Bounds {
    low: Point,
    high: Point,
}

impl Bounds {
    fn contains(&self, [x, y]: Point) -> bool {
        (self.low[0]..self.high[0]).contains(&x) && (self.low[1]..self.high[1]).contains(&y)
    }
}

/// The `ring` ends with its first vertex.
fn encloses(ring: &[Point], [x, y]: Point) -> bool {
    let crossings = ring.windows(2).filter(|edge| {
        let ([x0, y0], [x1, y1]) = (edge[0], edge[1]);
        (y0 > y) != (y1 > y) && x < x0 + (x1 - x0) * (y - y0) / (y1 - y0)
    });
    crossings.count() % 2 == 1
}

fn locate(boxes: &[Bounds], starts: &[u32], vertices: &[Point], point: Point) -> i32 {
    let found = boxes.iter().zip(starts.windows(2)).position(|(bounds, range)| {
        bounds.contains(point) && encloses(&vertices[range[0] as usize..range[1] as usize], point)
    });
    found.map_or(-1, |index| index as i32)
}

#[kernel(block = 256)]
fn point_in_polygon(
    boxes: &[Bounds],
    starts: &[u32],
    vertices: &[Point],
    points: &[Point],
    owners: Disjoint<i32>,
) {
    for (i, owner) in owners {
        *owner = locate(boxes, starts, vertices, points[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, reach) = (trial.size(1 << 19), 0.08);
    let centres = trial.draw(64, |rng, _| rng.array::<2>(0.0, 1.0));
    let rings = trial.draw(centres.len(), |rng, i| {
        let corners = rng.usize(8..40);
        let mut ring = Vec::from_iter((0..corners).map(|corner| {
            let (angle, radius) = (TAU * corner as f32 / corners as f32, rng.between(0.03, reach));
            [centres[i][0] + radius * angle.cos(), centres[i][1] + radius * angle.sin()]
        }));
        ring.push(ring[0]);
        ring
    });
    let around = |it: &Point| Bounds { low: it.map(|x| x - reach), high: it.map(|x| x + reach) };
    let boxes = trial.upload(centres.iter().map(around).collect())?;
    let (vertices, starts) = trial.upload_lists(&rings)?;
    let points = trial.random(n, |rng| rng.array(0.0, 1.0))?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, -2),
        ours: &|device, grid, to| {
            let (boxes, starts, vertices) = (&boxes.buffer, &starts.buffer, &vertices.buffer);
            point_in_polygon::launch(device, grid, boxes, starts, vertices, &points.buffer, to)
        },
        twin: &[&boxes, &boxes.len(), &starts, &vertices, &points, &n],
        expected: &|i| locate(&boxes, &starts, &vertices, points[i]),
        agreement: EXACT.but_for(0.001),
    })
}
