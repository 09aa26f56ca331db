//! The force on each node that sinks into a surface of triangles in `f64`, with Coulomb's friction.

use glam::DVec3;

use crate::prelude::*;

const STIFFNESS: f64 = 10.0;
const FRICTION: f64 = 0.3;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Node {
    position: DVec3,
    slip: DVec3,
}

struct Gap {
    /// From the node to the face.
    offset: DVec3,
    is_behind: bool,
}

fn nearest_on_edge(from: DVec3, to: DVec3) -> DVec3 {
    let along = to - from;
    from + along * (-from.dot(along) / along.length_squared()).clamp(0.0, 1.0)
}

/// The corners are relative to the node.
fn gap([a, b, c]: [DVec3; 3]) -> Gap {
    let normal = (b - a).cross(c - a);
    let depth = a.dot(normal);
    let offset = [(a, b), (b, c), (c, a)]
        .into_iter()
        .filter(|&(from, to)| from.cross(to).dot(normal) < 0.0)
        .map(|(from, to)| nearest_on_edge(from, to))
        .min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
        .unwrap_or_else(|| normal * (depth / normal.length_squared()));
    Gap { offset, is_behind: depth > 0.0 }
}

fn force(vertices: &[[f64; 3]], faces: &[[u32; 3]], near: &[u32], node: &Node) -> Option<DVec3> {
    let corner = |vertex: u32| DVec3::from(vertices[vertex as usize]) - node.position;
    let Gap { offset, .. } = near
        .iter()
        .map(|&face| gap(faces[face as usize].map(corner)))
        .min_by(|a, b| a.offset.length_squared().total_cmp(&b.offset.length_squared()))
        .filter(|gap| gap.is_behind)?;
    let sliding = node.slip.reject_from(offset);
    let (pull, limit) = (sliding.length(), FRICTION * offset.length());
    let held = if pull > limit { sliding * (limit / pull) } else { sliding };
    Some((offset - held) * STIFFNESS)
}

#[kernel(block = 128)]
fn contact(
    vertices: &[[f64; 3]],
    faces: &[[u32; 3]],
    candidates: &[u32],
    starts: &[u32],
    nodes: &[Node],
    forces: Disjoint<[f64; 3]>,
) {
    for (i, own) in forces {
        let near = &candidates[starts[i] as usize..starts[i + 1] as usize];
        *own = force(vertices, faces, near, &nodes[i]).unwrap_or_default().into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 20).isqrt();
    let (n, width) = (side * side, side + 1);
    let vertices =
        trial.upload(trial.draw(width * width, |rng, i| {
            [(i % width) as f64, (i / width) as f64, 0.2 * rng.f64()]
        }))?;
    let faces = trial.upload(trial.draw(2 * n, |_, i| {
        let first = i / 2 / side * width + i / 2 % side;
        let steps = if i.is_multiple_of(2) { [0, 1, width] } else { [width + 1, width, 1] };
        steps.map(|it| (first + it) as u32)
    }))?;
    let nodes = trial.upload(trial.draw(n, |rng, i| {
        let [x, y] = [i % side, i / side].map(|it| it as f64 + rng.f64());
        let slip = DVec3::from(rng.array(-0.04, 0.04).map(f64::from));
        Node { position: DVec3::new(x, y, 0.5 * rng.f64() - 0.2), slip }
    }))?;
    let near = trial.draw(n, |_, i| {
        let cells = |at: f64| (at - 0.75) as usize..side.min((at + 1.75) as usize);
        let mut near = Vec::with_capacity(18);
        for y in cells(nodes[i].position.y) {
            let firsts = cells(nodes[i].position.x).map(|x| 2 * (y * side + x) as u32);
            near.extend(firsts.flat_map(|it| [it, it + 1]));
        }
        near
    });
    let (candidates, starts) = trial.upload_lists(&near)?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 3]),
        ours: &|device, grid, to| {
            let (vertices, faces) = (&vertices.buffer, &faces.buffer);
            let (candidates, starts) = (&candidates.buffer, &starts.buffer);
            contact::launch(device, grid, vertices, faces, candidates, starts, &nodes.buffer, to)
        },
        twin: &[&vertices, &faces, &candidates, &starts, &nodes, &n],
        expected: &|i| force(&vertices, &faces, &near[i], &nodes[i]).unwrap_or_default().into(),
        // Two faces that tie to the last bit may have points that differ by its square root.
        agreement: within(1e-6),
    })
}
