//! The stress and the tangent at each quadrature point of an artery's fibrous wall in `f64`.

use std::array::from_fn;

use glam::{DMat3, DVec3};

use crate::prelude::*;

const VOIGT: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (1, 2), (0, 2), (0, 1)];
/// The stress and then the upper triangle of the tangent, each entry in a plane.
const PLANES: usize = 6 + 21;

/// A neo-Hookean ground with the dispersed fibres of Gasser, Ogden and Holzapfel.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Tissue {
    shear: f64,
    lame: f64,
    fibre_stiffness: f64,
    stiffening: f64,
    dispersion: f64,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Point {
    deformation: [f64; 9],
    fibres: [[f64; 3]; 2],
    tissue: u32,
}

/// The second stress of Piola and Kirchhoff, and its derivative by Green's strain.
struct Response {
    stress: [f64; 6],
    tangent: [[f64; 6]; 6],
}

impl Response {
    fn entries(&self) -> impl Iterator<Item = f64> {
        let upper = self.tangent.iter().enumerate().flat_map(|(a, row)| &row[a..]);
        self.stress.iter().chain(upper).copied()
    }
}

fn delta(i: usize, j: usize) -> f64 {
    if i == j { 1.0 } else { 0.0 }
}

impl Tissue {
    fn respond(&self, point: &Point) -> Response {
        let deformation = DMat3::from_cols_array(&point.deformation);
        let stretch = deformation.transpose() * deformation;
        let inverse = stretch.inverse().to_cols_array_2d();
        let pressure = self.lame * deformation.determinant().ln();
        let mut stress =
            VOIGT.map(|(i, j)| self.shear * delta(i, j) + (pressure - self.shear) * inverse[i][j]);
        let mut tangent = VOIGT.map(|(i, j)| {
            VOIGT.map(|(k, l)| {
                let crossed = inverse[i][k] * inverse[j][l] + inverse[i][l] * inverse[j][k];
                self.lame * inverse[i][j] * inverse[k][l] + (self.shear - pressure) * crossed
            })
        });
        let trace = stretch.x_axis.x + stretch.y_axis.y + stretch.z_axis.z;
        let alignment = 1.0 - 3.0 * self.dispersion;
        for fibre in point.fibres.map(DVec3::from) {
            let strain = self.dispersion * trace + alignment * fibre.dot(stretch * fibre) - 1.0;
            // Fibres buckle, and so bear no compression.
            if strain <= 0.0 {
                continue;
            }
            let structure =
                VOIGT.map(|(i, j)| self.dispersion * delta(i, j) + alignment * fibre[i] * fibre[j]);
            let exponent = self.stiffening * strain * strain;
            let scale = 2.0 * self.fibre_stiffness * exponent.exp();
            let (tension, stiffness) = (scale * strain, scale * (2.0 + 4.0 * exponent));
            for (a, row) in tangent.iter_mut().enumerate() {
                stress[a] += tension * structure[a];
                for (entry, along) in row.iter_mut().zip(structure) {
                    *entry += stiffness * structure[a] * along;
                }
            }
        }
        Response { stress, tangent }
    }
}

#[kernel]
fn fibre_tangents(points: &[Point], tissues: &[Tissue], responses: DisjointColumns<f64>) {
    for (i, mut column) in responses.columns() {
        let point = &points[i];
        let response = tissues[point.tissue as usize].respond(point);
        for (plane, value) in response.entries().enumerate() {
            column[plane] = value;
        }
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, layers) = (trial.size(5 << 19), 3);
    let tissues = trial.random(layers, |rng| Tissue {
        shear: 5.0 + 20.0 * rng.f64(),
        lame: 200.0 + 300.0 * rng.f64(),
        fibre_stiffness: 50.0 + 100.0 * rng.f64(),
        stiffening: 2.0 + 6.0 * rng.f64(),
        dispersion: 0.25 * rng.f64(),
    })?;
    let points = trial.upload(trial.draw(n, |rng, i| Point {
        deformation: from_fn(|k| delta(k / 3, k % 3) + 0.3 * rng.f64() - 0.1),
        fibres: [-0.8, 0.8].map(|pitch| DVec3::new(1.0, pitch, rng.f64() - 0.5).normalize().into()),
        tissue: (i / 8 % layers) as u32,
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (PLANES * n, f64::NAN),
        ours: &|device, grid, to| {
            fibre_tangents::launch(device, grid, &points.buffer, &tissues.buffer, to.rows_mut(n)?)
        },
        twin: &[&points, &tissues, &n],
        expected: &|i| {
            let point = &points[i % n];
            let response = tissues[point.tissue as usize].respond(point);
            response.entries().nth(i / n).expect("each plane has an entry")
        },
        agreement: within(1e-10),
    })
}
