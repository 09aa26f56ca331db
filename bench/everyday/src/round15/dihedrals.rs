//! The forces of the torsions in molecules within a periodic box, added to their atoms with atomics.

use std::f32::consts::TAU;

use glam::Vec3;

use crate::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Potential {
    Periodic {
        stiffness: f32,
        phase: f32,
        multiplicity: u32,
    },
    Improper {
        stiffness: f32,
        rest: f32,
    },
    /// Ryckaert and Bellemans's coefficients of the cosine's powers, from the first.
    Polynomial([f32; 5]),
}

impl Potential {
    fn slope(&self, angle: f32) -> f32 {
        match *self {
            Self::Periodic { stiffness, phase, multiplicity } => {
                let multiplicity = multiplicity as f32;
                -stiffness * multiplicity * (multiplicity * angle - phase).sin()
            }
            Self::Improper { stiffness, rest } => {
                let twist = angle - rest;
                stiffness * (twist - TAU * (twist / TAU).round())
            }
            Self::Polynomial(coefficients) => {
                let (sin, cos) = angle.sin_cos();
                let terms = coefficients.iter().enumerate().rev();
                -sin * terms.fold(0.0, |sum, (k, it)| sum * cos + (k + 1) as f32 * it)
            }
        }
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Torsion {
    atoms: [u32; 4],
    potential: u32,
}

impl Torsion {
    fn forces(&self, potentials: &[Potential], positions: &[[f32; 3]], side: f32) -> [Vec3; 4] {
        let [a, b, c, d] = self.atoms.map(|atom| Vec3::from(positions[atom as usize]));
        let nearest = |apart: Vec3| apart - side * (apart * side.recip()).round();
        let [first, axis, last] = [a - b, c - b, c - d].map(nearest);
        let (near, far, length) = (first.cross(axis), axis.cross(last), axis.length());
        let angle = (length * first.dot(far)).atan2(near.dot(far));
        let torque = potentials[self.potential as usize].slope(angle) * length;
        let on_first = near * (-torque / near.length_squared());
        let on_last = far * (torque / far.length_squared());
        let shift =
            (on_first * first.dot(axis) - on_last * last.dot(axis)) * axis.length_squared().recip();
        [on_first, shift - on_first, -shift - on_last, on_last]
    }
}

#[kernel(block = 128)]
fn dihedrals(
    torsions: &[Torsion],
    potentials: &[Potential],
    positions: &[[f32; 3]],
    side: f32,
    forces: &[AtomicF32],
) {
    let Some(torsion) = torsions.get(thread::global_index()) else { return };
    for (atom, force) in torsion.atoms.into_iter().zip(torsion.forces(potentials, positions, side))
    {
        for (total, part) in forces[3 * atom as usize..][..3].iter().zip(force.to_array()) {
            total.fetch_add(part, Ordering::Relaxed);
        }
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, side) = (trial.size(1 << 22), 40.0_f32);
    // No three atoms of a helix are in line.
    let positions = trial.upload(trial.draw(n + 3, |rng, i| {
        let (sin, cos) = (1.7 * i as f64).sin_cos();
        let place = [cos as f32, sin as f32, 0.5 * (i % 80) as f32];
        place.map(|it| it + rng.between(-0.2, 0.2))
    }))?;
    let potentials = trial.upload(trial.draw(48, |rng, i| {
        let (stiffness, angle) = (rng.between(0.5, 2.0), rng.between(-3.0, 3.0));
        match i % 4 {
            0 => Potential::Improper { stiffness, rest: angle },
            1 => Potential::Polynomial(rng.array(-1.0, 1.0)),
            _ => Potential::Periodic { stiffness, phase: angle, multiplicity: rng.u32(1..=3) },
        }
    }))?;
    let torsions = trial.upload(trial.draw(n, |rng, i| Torsion {
        atoms: [0, 1, 2, 3].map(|k| i as u32 + k),
        potential: rng.u32(..potentials.len() as u32),
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (3 * positions.len(), 0.0),
        ours: &|device, grid, to| {
            let (torsions, potentials) = (&torsions.buffer, &potentials.buffer);
            dihedrals::launch(device, grid, torsions, potentials, &positions.buffer, side, to)
        },
        twin: &[&torsions, &n, &potentials, &positions, &side],
        expected: &|i| {
            let atom = i / 3;
            let share = |k: usize| torsions[k].forces(&potentials, &positions, side)[atom - k];
            (atom.saturating_sub(3)..n.min(atom + 1)).map(share).sum::<Vec3>()[i % 3]
        },
        agreement: within(2e-4).but_for(0.001),
    })
}
