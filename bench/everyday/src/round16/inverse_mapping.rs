//! The reference coordinates of points in curved hexahedra of 27 nodes in `f64`, by Newton's method.

use std::array::from_fn;

use glam::{DMat3, DVec3};

use crate::prelude::*;

const MOST_STEPS: usize = 12;
const OUTSIDE: DVec3 = DVec3::splat(9.0);

type Nodes = [[f64; 3]; 27];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Probe {
    point: DVec3,
    element: u32,
}

/// The values and slopes of Lagrange's polynomials on -1, 0 and 1.
fn basis(x: f64) -> [(f64, f64); 3] {
    [(0.5 * x * (x - 1.0), x - 0.5), (1.0 - x * x, -2.0 * x), (0.5 * x * (x + 1.0), x + 0.5)]
}

/// The image of a reference point, and the Jacobian there.
fn map(nodes: &Nodes, reference: DVec3) -> (DVec3, DMat3) {
    let [across, up, back] = reference.to_array().map(basis);
    let (mut image, mut jacobian) = (DVec3::ZERO, DMat3::ZERO);
    for (plane, (z, z_slope)) in nodes.chunks_exact(9).zip(back) {
        for (line, (y, y_slope)) in plane.chunks_exact(3).zip(up) {
            let (mut point, mut tangent) = (DVec3::ZERO, DVec3::ZERO);
            for (&node, (x, x_slope)) in line.iter().zip(across) {
                point += DVec3::from(node) * x;
                tangent += DVec3::from(node) * x_slope;
            }
            image += point * (y * z);
            jacobian.x_axis += tangent * (y * z);
            jacobian.y_axis += point * (y_slope * z);
            jacobian.z_axis += point * (y * z_slope);
        }
    }
    (image, jacobian)
}

fn invert(nodes: &Nodes, point: DVec3) -> Option<DVec3> {
    let mut reference = DVec3::ZERO;
    for _ in 0..MOST_STEPS {
        let (image, jacobian) = map(nodes, reference);
        let step = jacobian.inverse() * (point - image);
        reference += step;
        let reach = reference.abs().max_element();
        if step.length_squared() < 1e-16 {
            return (reach <= 1.0).then_some(reference);
        }
        if reach > 2.0 {
            break;
        }
    }
    None
}

#[kernel(block = 128)]
fn inverse_mapping(elements: &[Nodes], probes: &[Probe], references: Disjoint<[f64; 3]>) {
    for (i, reference) in references {
        let Probe { point, element } = probes[i];
        *reference = invert(&elements[element as usize], point).unwrap_or(OUTSIDE).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 21);
    let noise = |rng: &mut Rng, size: f32| DVec3::from(rng.array(-size, size).map(f64::from));
    let elements = trial.random(n / 8, |rng| -> Nodes {
        let corner = noise(rng, 50.0);
        let place = |k: usize| DVec3::from([1, 3, 9].map(|it| (k / it % 3) as f64));
        from_fn(|k| (corner + place(k) + noise(rng, 0.05)).into())
    })?;
    let references = trial.draw(n, |rng, _| noise(rng, 1.1));
    let probes = trial.upload(trial.draw(n, |_, i| Probe {
        point: map(&elements[i / 8], references[i]).0,
        element: (i / 8) as u32,
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 3]),
        ours: &|device, grid, to| {
            inverse_mapping::launch(device, grid, &elements.buffer, &probes.buffer, to)
        },
        twin: &[&elements, &probes, &n],
        expected: &|i| {
            let is_inside = references[i].abs().max_element() <= 1.0;
            if is_inside { references[i] } else { OUTSIDE }.into()
        },
        agreement: within(1e-10).but_for(0.0002),
    })
}
