//! The stiffness of Reissner and Mindlin's bilinear plates in `f64`, with a thread for each pair of
//! an element's corners.

use glam::{DMat2, DVec2, dvec2};

use crate::prelude::*;

const CORNERS: [DVec2; 4] =
    [dvec2(-1.0, -1.0), dvec2(1.0, -1.0), dvec2(1.0, 1.0), dvec2(-1.0, 1.0)];
const SHEAR_CORRECTION: f64 = 5.0 / 6.0;

/// A corner's unknowns are its deflection and its two rotations.
type Coupling = [[f64; 3]; 3];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Plate {
    nodes: [u32; 4],
    thickness: f64,
    young: f64,
    poisson: f64,
}

/// The map from the reference square, at one of its points.
struct Mapping {
    point: DVec2,
    to_physical: DMat2,
    determinant: f64,
}

fn reference_gradient(corner: DVec2, point: DVec2) -> DVec2 {
    let factors = 1.0 + corner * point;
    0.25 * corner * dvec2(factors.y, factors.x)
}

impl Mapping {
    fn new(places: &[DVec2; 4], point: DVec2) -> Self {
        let mut jacobian = DMat2::ZERO;
        for (&corner, place) in CORNERS.iter().zip(places) {
            let gradient = reference_gradient(corner, point);
            jacobian += DMat2::from_cols(gradient * place.x, gradient * place.y);
        }
        Self { point, to_physical: jacobian.inverse(), determinant: jacobian.determinant() }
    }

    fn gradient(&self, corner: usize) -> DVec2 {
        self.to_physical * reference_gradient(CORNERS[corner], self.point)
    }
}

impl Plate {
    fn coupling(&self, places: &[[f64; 2]], row: usize, column: usize) -> Coupling {
        let Self { nodes, thickness, young, poisson } = *self;
        let places = nodes.map(|node| DVec2::from(places[node as usize]));

        // Shear gets one point only, or a thin plate would lock. Each shape is a quarter there.
        let centre = Mapping::new(&places, DVec2::ZERO);
        let (a, b) = (centre.gradient(row), centre.gradient(column));
        let rigidity = SHEAR_CORRECTION * thickness * young / (2.0 * (1.0 + poisson));
        let shear = 4.0 * centre.determinant * rigidity;
        let mut coupling = [
            [shear * a.dot(b), -0.25 * shear * a.x, -0.25 * shear * a.y],
            [-0.25 * shear * b.x, shear / 16.0, 0.0],
            [-0.25 * shear * b.y, 0.0, shear / 16.0],
        ];

        let bending = young * thickness.powi(3) / (12.0 * (1.0 - poisson * poisson));
        let twist = 0.5 * (1.0 - poisson);
        for corner in CORNERS {
            let mapping = Mapping::new(&places, corner / 3.0_f64.sqrt());
            let a = mapping.gradient(row) * (bending * mapping.determinant);
            let b = mapping.gradient(column);
            coupling[1][1] += a.x * b.x + twist * a.y * b.y;
            coupling[1][2] += poisson * a.x * b.y + twist * a.y * b.x;
            coupling[2][1] += poisson * a.y * b.x + twist * a.x * b.y;
            coupling[2][2] += a.y * b.y + twist * a.x * b.x;
        }
        coupling
    }
}

#[kernel(block = 128)]
fn mindlin_plates(plates: &[Plate], places: &[[f64; 2]], couplings: Disjoint<Coupling>) {
    for (i, coupling) in couplings {
        *coupling = plates[i / 16].coupling(places, i / 4 % 4, i % 4);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 18).isqrt();
    let pitch = side + 1;
    let places = trial.upload(trial.draw(pitch * pitch, |rng, i| {
        [i % pitch, i / pitch].map(|it| it as f64 + 0.4 * rng.f64())
    }))?;
    let plates =
        trial.upload(
            trial.draw(side * side, |rng, i| Plate {
                nodes: [0, 1, pitch + 1, pitch]
                    .map(|offset| (i / side * pitch + i % side + offset) as u32),
                thickness: 0.1 + 0.3 * rng.f64(),
                young: 700.0 + 1400.0 * rng.f64(),
                poisson: 0.2 + 0.2 * rng.f64(),
            }),
        )?;
    let n = 16 * plates.len();
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [[f64::NAN; 3]; 3]),
        ours: &|device, grid, to| {
            mindlin_plates::launch(device, grid, &plates.buffer, &places.buffer, to)
        },
        twin: &[&plates, &places, &n],
        expected: &|i| plates[i / 16].coupling(&places, i / 4 % 4, i % 4),
        agreement: within(1e-9),
    })
}
