//! The elastic forces on the corners of trilinear hexahedra in `f64`, by Gauss's rule of eight points.

use glam::{DMat3, DVec3};

use crate::prelude::*;

const CORNERS: [[f64; 3]; 8] = [
    [-1.0, -1.0, -1.0],
    [1.0, -1.0, -1.0],
    [1.0, 1.0, -1.0],
    [-1.0, 1.0, -1.0],
    [-1.0, -1.0, 1.0],
    [1.0, -1.0, 1.0],
    [1.0, 1.0, 1.0],
    [-1.0, 1.0, 1.0],
];
const GAUSS_POINT: f64 = 0.577_350_269_189_625_7;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Material {
    lame: f64,
    shear: f64,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Element {
    nodes: [u32; 8],
    material: u32,
}

impl Material {
    fn stress(&self, gradient: DMat3) -> DMat3 {
        let dilation = gradient.x_axis.x + gradient.y_axis.y + gradient.z_axis.z;
        (gradient + gradient.transpose()) * self.shear
            + DMat3::from_diagonal(DVec3::splat(self.lame * dilation))
    }
}

/// The gradient of a corner's shape function in the reference cube.
fn shape_slope(corner: DVec3, point: DVec3) -> DVec3 {
    let DVec3 { x, y, z } = DVec3::ONE + corner * point;
    corner * DVec3::new(y * z, x * z, x * y) / 8.0
}

fn derivative(values: &[DVec3; 8], slopes: &[DVec3; 8]) -> DMat3 {
    let outer = |(&a, b): (&DVec3, &DVec3)| DMat3::from_cols(a * b.x, a * b.y, a * b.z);
    values.iter().zip(slopes).map(outer).sum()
}

fn corner_forces(
    positions: &[[f64; 3]],
    displacements: &[[f64; 3]],
    materials: &[Material],
    element: &Element,
) -> [[f64; 3]; 8] {
    let gather = |field: &[[f64; 3]]| element.nodes.map(|node| DVec3::from(field[node as usize]));
    let (places, moves) = (gather(positions), gather(displacements));
    let material = &materials[element.material as usize];
    let mut forces = [DVec3::ZERO; 8];
    for octant in CORNERS {
        let point = DVec3::from(octant) * GAUSS_POINT;
        let slopes = CORNERS.map(|corner| shape_slope(corner.into(), point));
        let jacobian = derivative(&places, &slopes);
        let inverse = jacobian.inverse();
        let stress = material.stress(derivative(&moves, &slopes) * inverse);
        let pulled_back = stress * inverse.transpose() * jacobian.determinant();
        for (force, slope) in forces.iter_mut().zip(slopes) {
            *force += pulled_back * slope;
        }
    }
    forces.map(Into::into)
}

#[kernel(block = 128)]
fn hexahedra(
    positions: &[[f64; 3]],
    displacements: &[[f64; 3]],
    materials: &[Material],
    elements: &[Element],
    forces: Disjoint<[[f64; 3]; 8]>,
) {
    for (i, own) in forces {
        *own = corner_forces(positions, displacements, materials, &elements[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = (trial.size(1 << 20) as f64).cbrt() as usize;
    let (n, width) = (side.pow(3), side + 1);
    let place = |i: usize, side: usize| [i % side, i / side % side, i / side / side];
    let positions =
        trial
            .upload(trial.draw(width.pow(3), |rng, i| {
                place(i, width).map(|it| it as f64 + 0.3 * rng.f64())
            }))?;
    let displacements =
        trial.random(positions.len(), |rng| rng.array::<3>(-0.02, 0.02).map(f64::from))?;
    let materials = trial.random(5, |rng| Material {
        lame: 50.0 + 70.0 * rng.f64(),
        shear: 30.0 + 50.0 * rng.f64(),
    })?;
    let elements = trial.upload(trial.draw(n, |rng, i| {
        let [x, y, z] = place(i, side);
        let nodes = CORNERS.map(|corner| {
            let [right, up, back] = corner.map(|it| usize::from(it > 0.0));
            (((z + back) * width + y + up) * width + x + right) as u32
        });
        Element { nodes, material: rng.u32(..materials.len() as u32) }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [[f64::NAN; 3]; 8]),
        ours: &|device, grid, to| {
            let (positions, displacements) = (&positions.buffer, &displacements.buffer);
            let (materials, elements) = (&materials.buffer, &elements.buffer);
            hexahedra::launch(device, grid, positions, displacements, materials, elements, to)
        },
        twin: &[&positions, &displacements, &materials, &elements, &n],
        expected: &|i| corner_forces(&positions, &displacements, &materials, &elements[i]),
        agreement: within(1e-10),
    })
}
