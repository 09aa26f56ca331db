//! Sweeps neutrons through square assemblies by diamond differences in `f64`. For each direction a
//! front crosses an assembly with a lane for each row, and adds to the scalar flux with atomics.

use crate::prelude::*;

const SIDE: usize = 32;
const CELLS: usize = SIDE * SIDE;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Material {
    cross_section: f64,
    source: f64,
}

/// Its cosines are over the width of a cell.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Ordinate {
    across: f64,
    up: f64,
    weight: f64,
}

impl Ordinate {
    /// The cell in a column and a row that count from where the neutrons enter.
    fn cell(&self, column: usize, row: usize) -> usize {
        let along = |cosine: f64, k: usize| if cosine > 0.0 { k } else { SIDE - 1 - k };
        along(self.up, row) * SIDE + along(self.across, column)
    }

    /// The flux in a cell, and on the faces by which it leaves. Upwinding mends a negative one.
    fn cross(&self, material: &Material, side: f64, below: f64) -> (f64, f64, f64) {
        let (across, up) = (self.across.abs(), self.up.abs());
        let (inflow, leak) = (across * side + up * below, across + up);
        let flux = (material.source + 2.0 * inflow) / (material.cross_section + 2.0 * leak);
        if 2.0 * flux >= side.max(below) {
            return (flux, 2.0 * flux - side, 2.0 * flux - below);
        }
        let flux = (material.source + inflow) / (material.cross_section + leak);
        (flux, flux, flux)
    }
}

#[kernel(block = 128)]
fn discrete_ordinates(
    assemblies: &[[u8; CELLS]],
    materials: &[Material],
    ordinates: &[Ordinate],
    fluxes: &[AtomicF64],
) {
    let (front, sweep) = (warp::tile::<SIDE>(), thread::global_index() / SIDE);
    let (assembly, ordinate) = (sweep / ordinates.len(), ordinates[sweep % ordinates.len()]);
    let Some(layout) = assemblies.get(assembly) else { return };
    let (fluxes, row) = (&fluxes[assembly * CELLS..][..CELLS], front.rank());
    let (mut side, mut above) = (0.0, 0.0);
    for diagonal in 0..2 * SIDE - 1 {
        let passed = front.shuffle_up(above, 1);
        if (row..row + SIDE).contains(&diagonal) {
            let cell = ordinate.cell(diagonal - row, row);
            let material = &materials[usize::from(layout[cell])];
            let flux;
            (flux, side, above) =
                ordinate.cross(material, side, if row > 0 { passed } else { 0.0 });
            fluxes[cell].fetch_add(ordinate.weight * flux, Ordering::Relaxed);
        }
    }
}

fn sweep_on_host(layout: &[u8], materials: &[Material], ordinates: &[Ordinate]) -> Vec<f64> {
    let mut fluxes = vec![0.0; CELLS];
    for ordinate in ordinates {
        let mut faces = [0.0; SIDE];
        for row in 0..SIDE {
            let mut side = 0.0;
            for (column, face) in faces.iter_mut().enumerate() {
                let cell = ordinate.cell(column, row);
                let flux;
                (flux, side, *face) =
                    ordinate.cross(&materials[usize::from(layout[cell])], side, *face);
                fluxes[cell] += ordinate.weight * flux;
            }
        }
    }
    fluxes
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, directions) = (trial.size(1 << 10), 24);
    let assemblies = trial.random(n, |rng| [(); CELLS].map(|()| rng.u8(..8)))?;
    let materials = trial.upload(trial.draw(8, |rng, i| Material {
        cross_section: 0.2 + 0.5 * i as f64 + rng.f64(),
        source: if i < 4 { 1.0 + rng.f64() } else { 0.01 },
    }))?;
    let ordinates = trial.upload(trial.draw(directions, |rng, i| {
        let (up, across) = (std::f64::consts::TAU * (i as f64 + 0.5) / directions as f64).sin_cos();
        Ordinate { across, up, weight: 0.2 + 0.1 * rng.f64() }
    }))?;
    let swept: Vec<_> = (0..n).map(|_| std::sync::OnceLock::new()).collect();
    trial.compare(Job {
        shape: Shape::cover(n * directions * SIDE, 128),
        output: (n * CELLS, 0.0),
        ours: &|device, grid, to| {
            let (assemblies, materials) = (&assemblies.buffer, &materials.buffer);
            discrete_ordinates::launch(device, grid, assemblies, materials, &ordinates.buffer, to)
        },
        twin: &[&assemblies, &n, &materials, &ordinates, &directions],
        expected: &|i| {
            let sweep = || sweep_on_host(&assemblies[i / CELLS], &materials, &ordinates);
            swept[i / CELLS].get_or_init(sweep)[i % CELLS]
        },
        agreement: within(1e-11),
    })
}
