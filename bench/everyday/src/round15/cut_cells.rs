//! The mass matrix of the part of each linear tetrahedron in which a level set is negative, in `f64`.

use std::array::from_fn;

use glam::{DMat4, DVec4};

use crate::prelude::*;

/// Its corners are in the element's barycentric coordinates, and the element has unit volume.
fn piece_mass(corners: &[DVec4]) -> DMat4 {
    let outer = |a: DVec4| DMat4::from_cols(a * a.x, a * a.y, a * a.z, a * a.w);
    let [a, b, c] = from_fn(|k| (corners[k + 1] - corners[0]).truncate());
    let squares: DMat4 = corners.iter().map(|&it| outer(it)).sum();
    (squares + outer(corners.iter().sum())) * (a.dot(b.cross(c)).abs() * 0.05)
}

fn inner_mass(levels: [f64; 4]) -> DMat4 {
    let mut order = [0, 1, 2, 3];
    order.sort_unstable_by(|&a, &b| levels[a].total_cmp(&levels[b]));
    let [a, b, c, d] = order;
    let corner = |k: usize| DVec4::AXES[k];
    let cut = |from: usize, to: usize| {
        corner(from).lerp(corner(to), levels[from] / (levels[from] - levels[to]))
    };
    let prism = match levels.iter().filter(|&&level| level < 0.0).count() {
        0 => return DMat4::ZERO,
        1 => return piece_mass(&[corner(a), cut(a, b), cut(a, c), cut(a, d)]),
        2 => [corner(a), cut(a, c), cut(a, d), corner(b), cut(b, c), cut(b, d)],
        3 => [corner(a), corner(b), corner(c), cut(a, d), cut(b, d), cut(c, d)],
        _ => return piece_mass(&DVec4::AXES),
    };
    prism.windows(4).map(piece_mass).sum()
}

#[kernel(block = 128)]
fn cut_cells(elements: &[[u32; 4]], volumes: &[f64], levels: &[f64], masses: Disjoint<[f64; 16]>) {
    for (i, mass) in masses {
        let own = elements[i].map(|node| levels[node as usize]);
        *mass = (inner_mass(own) * volumes[i]).to_cols_array();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = (trial.size(1 << 19) as f64).cbrt() as usize;
    let (n, width) = (6 * side.pow(3), side + 1);
    let (place, strides) = (
        |i: usize, side: usize| [i % side, i / side % side, i / side / side],
        [1, width, width * width],
    );
    // A gyroid cuts a large share of the elements.
    let levels = trial.upload(trial.draw(width.pow(3), |_, i| {
        let [x, y, z] = place(i, width).map(|it| 0.7 * it as f64 + 0.1);
        x.sin() * y.cos() + y.sin() * z.cos() + z.sin() * x.cos() - 0.05
    }))?;
    let elements = trial.upload(trial.draw(n, |_, i| {
        let [x, y, z] = place(i / 6, side);
        let [a, b] = [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]][i % 6];
        let offsets = [0, strides[a], strides[a] + strides[b], strides.iter().sum()];
        offsets.map(|it| ((z * width + y) * width + x + it) as u32)
    }))?;
    let volumes = trial.random(n, |rng| 1.0 + rng.f64())?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 16]),
        ours: &|device, grid, to| {
            cut_cells::launch(device, grid, &elements.buffer, &volumes.buffer, &levels.buffer, to)
        },
        twin: &[&elements, &volumes, &levels, &n],
        // The outer part is cut up differently, and the two must make the whole.
        expected: &|i| {
            let outer = inner_mass(elements[i].map(|node| -levels[node as usize])).to_cols_array();
            from_fn(|k| (if k % 5 == 0 { 0.1 } else { 0.05 } - outer[k]) * volumes[i])
        },
        agreement: within(1e-12),
    })
}
