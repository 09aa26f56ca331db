//! The forces in a mesh of neo-Hookean tetrahedra, added to their nodes with atomics in `f64`.

use glam::{DMat3, DVec3};

use crate::prelude::*;

const SHEAR: f64 = 1.5;
const LAMBDA: f64 = 4.0;

type Point = [f64; 3];

/// The force on each corner, unless the element has turned inside out.
fn corner_forces(rest: &[Point], moved: &[Point], corners: [u32; 4]) -> Option<[DVec3; 4]> {
    let edges = |points: &[Point]| {
        let [a, b, c, d] = corners.map(|node| DVec3::from(points[node as usize]));
        DMat3::from_cols(b - a, c - a, d - a)
    };
    let reference = edges(rest);
    let (inverse, volume) = (reference.inverse(), reference.determinant().abs() / 6.0);
    let gradient = edges(moved) * inverse;
    let dilation = gradient.determinant();
    if dilation <= 0.0 {
        return None;
    }
    let stress =
        gradient * SHEAR + gradient.inverse().transpose() * (LAMBDA * dilation.ln() - SHEAR);
    let DMat3 { x_axis, y_axis, z_axis } = stress * inverse.transpose() * -volume;
    Some([-(x_axis + y_axis + z_axis), x_axis, y_axis, z_axis])
}

#[kernel(block = 128)]
fn elastic_forces(elements: &[[u32; 4]], rest: &[Point], moved: &[Point], forces: &[AtomicF64]) {
    let Some(&corners) = elements.get(thread::global_index()) else { return };
    let Some(shares) = corner_forces(rest, moved, corners) else { return };
    for (node, share) in corners.into_iter().zip(shares) {
        for (total, part) in forces[3 * node as usize..].iter().zip(share.to_array()) {
            total.fetch_add(part, Ordering::Relaxed);
        }
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = (trial.size(512_000) as f64).cbrt().round() as usize;
    let (n, strides) = (side.pow(3), [1, side, side * side]);
    let place = |node: usize| strides.map(|stride| node / stride % side);
    let shake = |rng: &mut Rng, node| place(node).map(|it| it as f64 + 0.2 * rng.f64());
    let (rest, moved) = (trial.upload(trial.draw(n, shake))?, trial.upload(trial.draw(n, shake))?);
    // A cube has a tetrahedron for each path along its edges, from its first node to its last.
    let cube_at = |first: usize| {
        let is_inside = place(first).iter().all(|&it| it + 1 < side);
        let paths = [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)].into_iter();
        paths.filter(move |_| is_inside).map(move |(a, b)| {
            [0, strides[a], strides[a] + strides[b], 1 + side + side * side]
                .map(|offset| (first + offset) as u32)
        })
    };
    let elements = trial.upload((0..n).flat_map(cube_at).collect())?;
    trial.compare(Job {
        shape: Shape::cover(elements.len(), 128),
        output: (3 * n, 0.0),
        ours: &|device, grid, to| {
            elastic_forces::launch(device, grid, &elements.buffer, &rest.buffer, &moved.buffer, to)
        },
        twin: &[&elements, &elements.len(), &rest, &moved],
        expected: &|i| {
            let back = |bits: usize| (0..3).map(|axis| (bits >> axis & 1) * strides[axis]).sum();
            let around =
                (0..8).filter_map(|bits| (i / 3).checked_sub(back(bits))).flat_map(cube_at);
            let shares = around.filter_map(|corners| {
                let corner = corners.iter().position(|&node| node as usize == i / 3)?;
                Some(corner_forces(&rest, &moved, corners)?[corner][i % 3])
            });
            shares.sum()
        },
        agreement: within(1e-11),
    })
}
