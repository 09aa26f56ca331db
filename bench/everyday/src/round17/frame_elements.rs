//! The forces and moments on the joints of a frame of bars, cables and beams in `f64`, added with
//! atomics.

use glam::{DMat3, DVec3};

use crate::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Joint {
    place: DVec3,
    shift: DVec3,
    turn: DVec3,
}

/// The rigidities of a cross section.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Section {
    axial: f64,
    torsional: f64,
    about_y: f64,
    about_z: f64,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Kind {
    Bar,
    Cable { pretension: f32 },
    Beam { ends_in_hinge: bool },
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Member {
    joints: [u32; 2],
    section: u32,
    kind: Kind,
}

impl Member {
    /// Calls `add` with an unknown's index and this member's part of the force on it.
    fn scatter(&self, joints: &[Joint], sections: &[Section], mut add: impl FnMut(usize, f64)) {
        let [start, end] = self.joints.map(|it| &joints[it as usize]);
        let section = &sections[self.section as usize];
        let (span, stretch) = (end.place - start.place, end.shift - start.shift);
        let per_length = span.length_recip();
        let axis = span * per_length;
        let tension = section.axial * per_length * axis.dot(stretch);
        let (force, moments) = match self.kind {
            Kind::Bar => (axis * tension, None),
            Kind::Cable { pretension } => (axis * (tension + f64::from(pretension)).max(0.0), None),
            Kind::Beam { ends_in_hinge } => {
                let up = if axis.z.abs() < 0.99 { DVec3::Z } else { DVec3::X };
                let side = up.cross(axis).normalize();
                let frame = DMat3::from_cols(axis, side, axis.cross(side));
                let chord_turn = axis.cross(stretch) * per_length;
                let [a, b] = [start, end].map(|it| frame.transpose() * (it.turn - chord_turn));
                let bending = DVec3::new(0.0, section.about_y, section.about_z);
                let torque = DVec3::new(section.torsional * (b.x - a.x), 0.0, 0.0);
                let [at_start, at_end] = if ends_in_hinge {
                    [3.0 * a, DVec3::ZERO]
                } else {
                    [4.0 * a + 2.0 * b, 2.0 * a + 4.0 * b]
                };
                let moments = [bending * at_start - torque, bending * at_end + torque]
                    .map(|it| frame * it * per_length);
                let shear = axis.cross(moments[0] + moments[1]) * per_length;
                (axis * tension + shear, Some(moments))
            }
        };
        let mut add_vector = |first: usize, vector: DVec3| {
            vector.to_array().into_iter().enumerate().for_each(|(k, it)| add(first + k, it));
        };
        for (joint, force) in self.joints.into_iter().zip([-force, force]) {
            add_vector(6 * joint as usize, force);
        }
        for (joint, moment) in self.joints.into_iter().zip(moments.into_iter().flatten()) {
            add_vector(6 * joint as usize + 3, moment);
        }
    }
}

#[kernel(block = 128)]
fn frame_elements(members: &[Member], joints: &[Joint], sections: &[Section], loads: &[AtomicF64]) {
    if let Some(member) = members.get(thread::global_index()) {
        member.scatter(joints, sections, |unknown, part| {
            loads[unknown].fetch_add(part, Ordering::Relaxed);
        });
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 22);
    // A tower of 16 × 16 joints to a floor. Each has members along the three axes and one brace.
    let (reaches, floor) = ([1, 16, 256, 257], 256);
    let joints = trial.upload(trial.draw(n / 4 + 2 * floor, |rng, i| {
        let mut noise = || DVec3::from(rng.array(-0.01, 0.01).map(f64::from));
        let place = DVec3::from([i % 16, i / 16 % 16, i / floor].map(|it| 3.0 * it as f64));
        Joint { place: place + noise(), shift: noise(), turn: noise() }
    }))?;
    let sections = trial.random(32, |rng| {
        let [axial, torsional, about_y, about_z] = rng.array(200.0, 2000.0).map(f64::from);
        Section { axial, torsional, about_y, about_z }
    })?;
    let members = trial.upload(trial.draw(n, |rng, i| Member {
        joints: [i / 4, i / 4 + reaches[i % 4]].map(|it| it as u32),
        section: rng.u32(..32),
        kind: match i % 4 {
            3 if rng.bool() => Kind::Cable { pretension: rng.f32() },
            3 => Kind::Bar,
            _ => Kind::Beam { ends_in_hinge: rng.f32() < 0.2 },
        },
    }))?;
    let mut loads = vec![0.0; 6 * joints.len()];
    for member in members.iter() {
        member.scatter(&joints, &sections, |unknown, part| loads[unknown] += part);
    }
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (loads.len(), 0.0),
        ours: &|device, grid, to| {
            let (members, joints) = (&members.buffer, &joints.buffer);
            frame_elements::launch(device, grid, members, joints, &sections.buffer, to)
        },
        twin: &[&members, &joints, &sections, &n],
        expected: &|i| loads[i],
        agreement: within(1e-11),
    })
}
