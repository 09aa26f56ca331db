//! Moves the vertices of a creased mesh of half-edges by a step of Catmull and Clark's subdivision.

use std::iter::successors;

use glam::Vec3;

use crate::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct HalfEdge {
    origin: u32,
    next: u32,
    opposite: u32,
    sharpness: f32,
}

/// A closed surface.
struct Mesh<'a> {
    points: &'a [[f32; 3]],
    edges: &'a [HalfEdge],
}

impl Mesh<'_> {
    fn edge(&self, index: u32) -> &HalfEdge {
        &self.edges[index as usize]
    }

    fn origin(&self, edge: u32) -> Vec3 {
        self.points[self.edge(edge).origin as usize].into()
    }

    fn face_centre(&self, edge: u32) -> Vec3 {
        let (sum, corners) = cycle(edge, |it| self.edge(it).next)
            .fold((Vec3::ZERO, 0), |(sum, corners), it| (sum + self.origin(it), corners + 1));
        sum / corners as f32
    }

    /// The new place of the vertex that the edge `first` leaves.
    fn refine(&self, first: u32) -> Vec3 {
        let (mut ring, mut valence) = (Vec3::ZERO, 0);
        let (mut crease_ends, mut creases, mut sharpness) = (Vec3::ZERO, 0, 0.0);
        for spoke in cycle(first, |it| self.edge(self.edge(it).opposite).next) {
            let edge = self.edge(spoke);
            let neighbour = self.origin(edge.opposite);
            ring += neighbour + self.face_centre(spoke);
            valence += 1;
            if edge.sharpness > 0.0 {
                crease_ends += neighbour;
                creases += 1;
                sharpness += edge.sharpness;
            }
        }
        let (point, valence) = (self.origin(first), valence as f32);
        let smooth = (point * (valence - 2.0) + ring / valence) / valence;
        let sharp = match creases {
            0 | 1 => return smooth,
            2 => point * 0.75 + crease_ends * 0.125,
            _ => point,
        };
        smooth.lerp(sharp, (sharpness / creases as f32).min(1.0))
    }
}

fn cycle(first: u32, step: impl Fn(u32) -> u32) -> impl Iterator<Item = u32> {
    successors(Some(first), move |&edge| Some(step(edge)).filter(|&next| next != first))
}

#[kernel(block = 256)]
fn catmull_clark(
    points: &[[f32; 3]],
    edges: &[HalfEdge],
    outgoing: &[u32],
    moved: Disjoint<[f32; 3]>,
) {
    let mesh = Mesh { points, edges };
    for (vertex, point) in moved {
        *point = mesh.refine(outgoing[vertex]).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 21);
    let width = 1 << (n.ilog2() / 2);
    let points = trial.random(n, |rng| rng.array(-1.0, 1.0))?;
    // A grid on a twisted torus. Each cell has four sides, then a diagonal that only some use.
    let is_split = trial.draw(n, |rng, _| rng.f32() < 0.25);
    let sharpness = trial.draw(6 * n, |rng, _| rng.between(-8.0, 2.0).max(0.0));
    let edges = trial.upload(trial.draw(6 * n, |_, i| {
        let (cell, side) = (i / 6, i % 6);
        let beside = (cell + [n - width, 1, width, n - 1, 0, 0][side]) % n;
        let opposite = 6 * beside + [2, 3, 0, 1, 5, 4][side];
        let next = if is_split[cell] { [1, 4, 3, 5, 0, 2][side] } else { (side + 1) % 4 };
        HalfEdge {
            origin: ((cell + [0, 1, width + 1, width, width + 1, 0][side]) % n) as u32,
            next: (6 * cell + next) as u32,
            opposite: opposite as u32,
            sharpness: sharpness[i.min(opposite)],
        }
    }))?;
    let outgoing = trial.upload(trial.draw(n, |_, vertex| 6 * vertex as u32))?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, [f32::NAN; 3]),
        ours: &|device, grid, to| {
            catmull_clark::launch(device, grid, &points.buffer, &edges.buffer, &outgoing.buffer, to)
        },
        twin: &[&points, &edges, &outgoing, &n],
        expected: &|i| Mesh { points: &points, edges: &edges }.refine(outgoing[i]).into(),
        agreement: within(1e-5),
    })
}
