//! A field's value at each particle in `f64`, by walking a mesh of tetrahedra from its last cell.

use std::array::from_fn;

use glam::DVec3;

use crate::prelude::*;

const OUTSIDE: u32 = u32::MAX;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Node {
    position: [f64; 3],
    value: f64,
}

/// Each neighbour is across the face opposite that corner.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Cell {
    corners: [u32; 4],
    neighbours: [u32; 4],
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Particle {
    position: [f64; 3],
    last_cell: u32,
}

fn barycentric(corners: [DVec3; 4], point: DVec3) -> [f64; 4] {
    let [a, b, c, d] = corners.map(|it| it - point);
    let (ab, cd) = (a.cross(b), c.cross(d));
    let volumes = [b.dot(cd), -a.dot(cd), d.dot(ab), -c.dot(ab)];
    let scale = volumes.iter().sum::<f64>().recip();
    volumes.map(|it| it * scale)
}

fn interpolate(nodes: &[Node], cells: &[Cell], particle: &Particle) -> Option<f64> {
    let mut cell = &cells[particle.last_cell as usize];
    for _ in 0..64 {
        let corners = cell.corners.map(|it| &nodes[it as usize]);
        let weights = barycentric(corners.map(|it| it.position.into()), particle.position.into());
        let (face, &least) = weights.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1))?;
        if least >= -1e-12 {
            return Some(corners.iter().zip(weights).map(|(node, it)| node.value * it).sum());
        }
        match cell.neighbours[face] {
            OUTSIDE => break,
            next => cell = &cells[next as usize],
        }
    }
    None
}

#[kernel(block = 128)]
fn locate_points(nodes: &[Node], cells: &[Cell], particles: &[Particle], values: Disjoint<f64>) {
    for (i, value) in values {
        *value = interpolate(nodes, cells, &particles[i]).unwrap_or(0.0);
    }
}

/// Each cube has a tetrahedron for each order in which a path along its edges can take the axes.
const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

fn coordinates(index: usize, side: usize) -> [usize; 3] {
    [index % side, index / side % side, index / (side * side)]
}

fn tetrahedron(index: usize, side: usize) -> Cell {
    let (cube, order) = (coordinates(index / 6, side), ORDERS[index % 6]);
    let corners = from_fn(|steps| {
        let [x, y, z] = from_fn(|axis| cube[axis] + usize::from(order[..steps].contains(&axis)));
        ((z * (side + 1) + y) * (side + 1) + x) as u32
    });
    let neighbour = |order: [usize; 3], axis: usize, step: isize| {
        let mut cube = cube;
        cube[axis] = cube[axis].checked_add_signed(step).filter(|&it| it < side)?;
        let [x, y, z] = cube;
        Some((((z * side + y) * side + x) * 6 + ORDERS.iter().position(|&it| it == order)?) as u32)
    };
    let [a, b, c] = order;
    let neighbours = [
        neighbour([b, c, a], a, 1),
        neighbour([b, a, c], a, 0),
        neighbour([a, c, b], a, 0),
        neighbour([c, a, b], c, -1),
    ];
    Cell { corners, neighbours: neighbours.map(|it| it.unwrap_or(OUTSIDE)) }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = (trial.size(72 * 72 * 72) as f64).cbrt().round() as usize;
    let n = 6 * side.pow(3);
    // The walls stay flat, so a walk leaves the mesh only for a particle that has left it.
    let nodes = trial.upload(trial.draw((side + 1).pow(3), |rng, i| {
        let shaken = |it| it as f64 + if it % side == 0 { 0.0 } else { 0.2 * rng.f64() - 0.1 };
        Node { position: coordinates(i, side + 1).map(shaken), value: 1.0 + rng.f64() }
    }))?;
    let cells = trial.upload(trial.draw(n, |_, i| tetrahedron(i, side)))?;
    let particles = trial.upload(trial.draw(n, |rng, i| {
        let position = coordinates(i / 6, side).map(|it| it as f64 + 4.0 * rng.f64() - 1.5);
        Particle { position, last_cell: i as u32 }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, f64::NAN),
        ours: &|device, grid, to| {
            locate_points::launch(device, grid, &nodes.buffer, &cells.buffer, &particles.buffer, to)
        },
        twin: &[&nodes, &cells, &particles, &n],
        expected: &|i| {
            let inside = particles[i].position.iter().all(|it| (0.0..side as f64).contains(it));
            let found = || interpolate(&nodes, &cells, &particles[i]).unwrap_or(f64::NAN);
            if inside { found() } else { 0.0 }
        },
        agreement: within(1e-9),
    })
}
