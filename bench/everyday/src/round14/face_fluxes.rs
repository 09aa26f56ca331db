//! The residual of convection and diffusion on an unstructured mesh of finite volumes in `f64`. A
//! thread works out each face's flux, and adds it to the cells on both sides with atomics.

use glam::DVec3;

use crate::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Cell {
    centre: DVec3,
    gradient: DVec3,
    value: f64,
    diffusivity: f64,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Beyond {
    Neighbour(u32),
    Inlet { value: f64 },
    Outlet,
    Wall { transfer: f32, ambient: f64 },
}

/// Its area and its flow point out of its owner.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Face {
    area: DVec3,
    flow: f64,
    beyond: Beyond,
    owner: u32,
}

/// The value that a flow carries, with van Leer's limiter.
fn convected(upwind: &Cell, downwind: &Cell) -> f64 {
    let ahead = downwind.value - upwind.value;
    let behind = 2.0 * upwind.gradient.dot(downwind.centre - upwind.centre) - ahead;
    upwind.value + if ahead * behind > 0.0 { ahead * behind / (ahead + behind) } else { 0.0 }
}

impl Face {
    /// The cells' gradients serve for the part of the area that is askew to the line between them.
    fn diffusion(&self, own: &Cell, other: &Cell) -> f64 {
        let apart = other.centre - own.centre;
        let conductance = self.area.length_squared() / self.area.dot(apart);
        let askew = 0.5 * (own.gradient + other.gradient).dot(self.area - conductance * apart);
        let mean =
            2.0 * own.diffusivity * other.diffusivity / (own.diffusivity + other.diffusivity);
        mean * (conductance * (other.value - own.value) + askew)
    }

    fn scatter(&self, cells: &[Cell], mut add: impl FnMut(usize, f64)) {
        let own = &cells[self.owner as usize];
        let flux = match self.beyond {
            Beyond::Neighbour(neighbour) => {
                let other = &cells[neighbour as usize];
                let (upwind, downwind) = if self.flow >= 0.0 { (own, other) } else { (other, own) };
                let flux = self.flow * convected(upwind, downwind) - self.diffusion(own, other);
                add(neighbour as usize, flux);
                flux
            }
            Beyond::Inlet { value } => self.flow * value,
            Beyond::Outlet => self.flow.max(0.0) * own.value,
            Beyond::Wall { transfer, ambient } => {
                f64::from(transfer) * self.area.length() * (own.value - ambient)
            }
        };
        add(self.owner as usize, -flux);
    }
}

#[kernel(block = 256)]
fn face_fluxes(faces: &[Face], cells: &[Cell], residuals: &[AtomicF64]) {
    if let Some(face) = faces.get(thread::global_index()) {
        face.scatter(cells, |cell, flux| {
            residuals[cell].fetch_add(flux, Ordering::Relaxed);
        });
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = (trial.size(3 << 20) as f64).cbrt() as usize;
    let (n, strides) = (side.pow(3), [1, side, side * side]);
    let noise = |rng: &mut Rng, size: f32| DVec3::from(rng.array(-size, size).map(f64::from));
    let cells = trial.upload(trial.draw(n, |rng, i| Cell {
        centre: DVec3::from(strides.map(|it| (i / it % side) as f64)) + noise(rng, 0.15),
        gradient: noise(rng, 0.6),
        value: rng.f64(),
        diffusivity: 0.1 + rng.f64(),
    }))?;
    let faces = trial.upload(trial.draw(3 * n, |rng, i| {
        let (owner, axis) = (i / 3, i % 3);
        let is_inner = owner / strides[axis] % side + 1 < side && rng.u8(..20) > 0;
        let beyond = match rng.u8(..4) {
            _ if is_inner => Beyond::Neighbour((owner + strides[axis]) as u32),
            0 => Beyond::Inlet { value: rng.f64() },
            1 => Beyond::Outlet,
            _ => Beyond::Wall { transfer: rng.f32(), ambient: rng.f64() },
        };
        let area = DVec3::AXES[axis] + noise(rng, 0.2);
        Face { area, flow: 2.0 * rng.f64() - 0.7, beyond, owner: owner as u32 }
    }))?;
    let mut residuals = vec![0.0; n];
    for face in faces.iter() {
        face.scatter(&cells, |cell, flux| residuals[cell] += flux);
    }
    trial.compare(Job {
        shape: Shape::cover(faces.len(), 256),
        output: (n, 0.0),
        ours: &|device, grid, to| {
            face_fluxes::launch(device, grid, &faces.buffer, &cells.buffer, to)
        },
        twin: &[&faces, &faces.len(), &cells],
        expected: &|cell| residuals[cell],
        agreement: within(1e-12),
    })
}
