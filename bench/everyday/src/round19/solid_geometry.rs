//! Thumbnails of parts made by constructive solid geometry: each ray's depth and way through metal.

use glam::Vec3;

use crate::prelude::*;

const SIDE: usize = 64;
const MAX_SOLIDS: usize = 7;
const EYE: Vec3 = Vec3::new(0.0, 0.0, -4.0);

/// A part is a list of these in postfix order.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Node {
    Ball { centre: [f32; 3], radius: f32 },
    Block { low: [f32; 3], high: [f32; 3] },
    Union,
    Intersection,
    Difference,
}

/// The distances at which a ray enters and leaves a solid by turns.
#[derive(Clone, Copy, Default)]
struct Crossings {
    distances: [f32; 2 * MAX_SOLIDS],
    len: usize,
}

impl Crossings {
    fn span(enter: f32, leave: f32) -> Self {
        let mut crossings = Self::default();
        if enter < leave {
            crossings.push(enter);
            crossings.push(leave);
        }
        crossings
    }

    fn push(&mut self, distance: f32) {
        self.distances[self.len] = distance;
        self.len += 1;
    }

    fn as_slice(&self) -> &[f32] {
        &self.distances[..self.len]
    }

    fn combine(&self, other: &Self, contains: impl Fn(bool, bool) -> bool) -> Self {
        let (mut combined, mut i, mut j) = (Self::default(), 0, 0);
        while i < self.len || j < other.len {
            let own = self.as_slice().get(i).copied().unwrap_or(f32::INFINITY);
            let others = other.as_slice().get(j).copied().unwrap_or(f32::INFINITY);
            if own <= others {
                i += 1
            } else {
                j += 1
            }
            if contains(i % 2 == 1, j % 2 == 1) != (combined.len % 2 == 1) {
                combined.push(own.min(others));
            }
        }
        combined
    }
}

fn look(nodes: &[Node], starts: &[u32], pixel: usize) -> [f32; 2] {
    let [x, y] = [pixel, pixel / SIDE].map(|it| ((it % SIDE) as f32 + 0.5) / SIDE as f32 - 0.5);
    let (direction, part) = (Vec3::new(x, y, 2.0).normalize(), pixel / (SIDE * SIDE));
    let slopes = direction.recip();
    let (mut stack, mut depth) = ([Crossings::default(); 4], 0);
    for &node in &nodes[starts[part] as usize..starts[part + 1] as usize] {
        let crossings = match node {
            Node::Ball { centre, radius } => {
                let offset = Vec3::from(centre) - EYE;
                let middle = offset.dot(direction);
                let miss = (offset - middle * direction).length_squared();
                let half = (radius * radius - miss).max(0.0).sqrt();
                Crossings::span(middle - half, middle + half)
            }
            Node::Block { low, high } => {
                let [a, b] = [low, high].map(|it| (Vec3::from(it) - EYE) * slopes);
                Crossings::span(a.min(b).max_element(), a.max(b).min_element())
            }
            operator => {
                depth -= 2;
                stack[depth].combine(&stack[depth + 1], |left, right| match operator {
                    Node::Union => left || right,
                    Node::Intersection => left && right,
                    _ => left && !right,
                })
            }
        };
        stack[depth] = crossings;
        depth += 1;
    }
    let distances = stack[0].as_slice();
    let thickness = distances.chunks_exact(2).map(|span| span[1] - span[0]).sum();
    [distances.first().copied().unwrap_or(0.0), thickness]
}

#[kernel]
fn solid_geometry(nodes: &[Node], starts: &[u32], pixels: Disjoint<[f32; 2]>) {
    for (i, pixel) in pixels {
        *pixel = look(nodes, starts, i);
    }
}

/// The right operand is never the larger, which keeps the stack shallow.
fn random_part(rng: &mut Rng, solids: usize) -> Vec<Node> {
    if solids == 1 {
        let (centre, size) = (rng.array(-0.4, 0.4), Vec3::from(rng.array(0.4, 0.8)));
        let [low, high] = [-size, size].map(|it| (Vec3::from(centre) + it).into());
        let ball = Node::Ball { centre, radius: size.x };
        return vec![if rng.bool() { ball } else { Node::Block { low, high } }];
    }
    let right = rng.usize(1..=solids / 2);
    let operator = [Node::Union, Node::Union, Node::Intersection, Node::Difference][rng.usize(..4)];
    [random_part(rng, solids - right), random_part(rng, right), vec![operator]].concat()
}

pub fn run(trial: &Trial) -> Outcome {
    let parts = trial.draw(trial.size(3 << 9), |rng, i| random_part(rng, MAX_SOLIDS - i % 4));
    let ((nodes, starts), n) = (trial.upload_lists(&parts)?, parts.len() * SIDE * SIDE);
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f32::NAN; 2]),
        ours: &|device, grid, to| {
            solid_geometry::launch(device, grid, &nodes.buffer, &starts.buffer, to)
        },
        twin: &[&nodes, &starts, &n],
        expected: &|i| look(&nodes, &starts, i),
        // A ray may graze a surface.
        agreement: within(1e-4).but_for(0.001),
    })
}
