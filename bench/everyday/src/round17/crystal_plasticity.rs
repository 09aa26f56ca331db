//! The stress in each grain of copper after a strain in `f64`, by explicit steps of a power law on
//! its twelve slip systems.

use std::array::from_fn;

use glam::{DMat3, DQuat, DVec3};

use crate::prelude::*;

const STEPS: usize = 24;
const RATE_EXPONENT: i32 = 10;
/// The slip of a step under a shear that equals the grain's strength.
const REFERENCE_SLIP: f64 = 2e-5;
// All in megapascals.
const C11: f64 = 168e3;
const C12: f64 = 121e3;
const C44: f64 = 75e3;
const HARDENING: f64 = 180.0;
const SATURATION: f64 = 150.0;

/// A symmetric tensor: xx, yy, zz, yz, zx and xy.
type Symmetric = [f64; 6];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Grain {
    /// A quaternion, from the lattice's axes to the sample's.
    orientation: [f64; 4],
    stress: Symmetric,
    strength: f64,
}

fn rotate([xx, yy, zz, yz, zx, xy]: Symmetric, rotation: DMat3) -> Symmetric {
    let tensor = DMat3::from_cols_array(&[xx, xy, zx, xy, yy, yz, zx, yz, zz]);
    let [xx, xy, zx, _, yy, yz, _, _, zz] =
        (rotation * tensor * rotation.transpose()).to_cols_array();
    [xx, yy, zz, yz, zx, xy]
}

fn contract(a: &Symmetric, b: &Symmetric) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + 2.0 * (a[3] * b[3] + a[4] * b[4] + a[5] * b[5])
}

impl Grain {
    fn stress_after(&self, strain: Symmetric, schmid_tensors: &[Symmetric]) -> Symmetric {
        let rotation = DMat3::from_quat(DQuat::from_array(self.orientation));
        let step = rotate(strain, rotation.transpose()).map(|it| it * (1.0 / STEPS as f64));
        let (mut stress, mut strength) = (rotate(self.stress, rotation.transpose()), self.strength);
        for _ in 0..STEPS {
            let (mut elastic, mut total_slip, weakness) = (step, 0.0, strength.recip());
            for schmid in schmid_tensors {
                let load = contract(&stress, schmid) * weakness;
                let slip = REFERENCE_SLIP * load.abs().powi(RATE_EXPONENT);
                total_slip += slip;
                for (strain, share) in elastic.iter_mut().zip(schmid) {
                    *strain -= slip.copysign(load) * share;
                }
            }
            let dilation: f64 = elastic[..3].iter().sum();
            for axis in 0..3 {
                stress[axis] += C12 * dilation + (C11 - C12) * elastic[axis];
                stress[axis + 3] += 2.0 * C44 * elastic[axis + 3];
            }
            strength += HARDENING / SATURATION * (SATURATION - strength) * total_slip;
        }
        rotate(stress, rotation)
    }
}

#[kernel(block = 128)]
fn crystal_plasticity(
    grains: &[Grain],
    strains: &[Symmetric],
    schmid_tensors: &[Symmetric],
    stresses: Disjoint<Symmetric>,
) {
    for (i, stress) in stresses {
        *stress = grains[i].stress_after(strains[i], schmid_tensors);
    }
}

/// A face-centred lattice slips on four planes, in three directions within each.
fn schmid_tensor(system: usize) -> Symmetric {
    let normal = DVec3::from(from_fn(|axis| if axis == system / 3 { -1.0 } else { 1.0 }));
    let (direction, normal) =
        (normal.cross(DVec3::AXES[system % 3]).normalize(), normal.normalize());
    [(0, 0), (1, 1), (2, 2), (1, 2), (2, 0), (0, 1)]
        .map(|(i, j)| 0.5 * (direction[i] * normal[j] + direction[j] * normal[i]))
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 20);
    let grains = trial.random(n, |rng| Grain {
        orientation: DQuat::from_array(rng.array(-1.0, 1.0).map(f64::from)).normalize().to_array(),
        stress: rng.array(-20.0, 20.0).map(f64::from),
        strength: 50.0 + 30.0 * rng.f64(),
    })?;
    let strains = trial.random(n, |rng| rng.array(-6e-4, 6e-4).map(f64::from))?;
    let schmid = trial.upload(Vec::from_iter((0..12).map(schmid_tensor)))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 6]),
        ours: &|device, grid, to| {
            let (grains, strains) = (&grains.buffer, &strains.buffer);
            crystal_plasticity::launch(device, grid, grains, strains, &schmid.buffer, to)
        },
        twin: &[&grains, &strains, &schmid, &schmid.len(), &n],
        expected: &|i| grains[i].stress_after(strains[i], &schmid),
        agreement: within(1e-10),
    })
}
