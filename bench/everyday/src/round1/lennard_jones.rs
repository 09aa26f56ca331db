//! The Lennard-Jones forces on atoms that are sorted into cells as wide as the cut-off.

use glam::Vec3;

use crate::prelude::*;

/// The square of the distance at which the potential is zero. The cut-off is one.
const SIGMA_SQUARED: f32 = 0.09;

fn force_on(atoms: &[[f32; 3]], starts: &[u32], side: usize, i: usize) -> Vec3 {
    let own = Vec3::from(atoms[i]);
    let [xs, ys, zs] =
        atoms[i].map(|it| (it as usize).saturating_sub(1)..=(it as usize + 1).min(side - 1));
    let mut force = Vec3::ZERO;
    for z in zs {
        for y in ys.clone() {
            for x in xs.clone() {
                let cell = (z * side + y) * side + x;
                for &other in &atoms[starts[cell] as usize..starts[cell + 1] as usize] {
                    let apart = own - Vec3::from(other);
                    let squared = apart.length_squared();
                    if squared > 0.0 && squared < 1.0 {
                        let inverse = 1.0 / squared;
                        let sixth = (SIGMA_SQUARED * inverse).powi(3);
                        force += apart * (24.0 * inverse * sixth * (2.0 * sixth - 1.0));
                    }
                }
            }
        }
    }
    force
}

#[kernel(block = 128)]
fn lennard_jones(atoms: &[[f32; 3]], starts: &[u32], side: usize, forces: Disjoint<[f32; 3]>) {
    for (i, force) in forces {
        *force = force_on(atoms, starts, side, i).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = (trial.size(64_000) as f64).cbrt().round() as usize;
    // The atoms are near some of the points of a lattice, which has 27 in each cell.
    let cells = trial.draw(side.pow(3), |rng, cell| {
        let digits = |i: usize, base: usize| {
            Vec3::from([i % base, i / base % base, i / base / base].map(|it| it as f32))
        };
        let atoms = (0..27).filter_map(|point| {
            let within = (digits(point, 3) + Vec3::from(rng.array(0.4, 0.6))) / 3.0;
            rng.bool().then(|| (digits(cell, side) + within).to_array())
        });
        Vec::from_iter(atoms)
    });
    let (atoms, starts) = trial.upload_lists(&cells)?;
    trial.compare(Job {
        shape: Shape::cover(atoms.len(), 128),
        output: (atoms.len(), [f32::NAN; 3]),
        ours: &|device, grid, forces| {
            lennard_jones::launch(device, grid, &atoms.buffer, &starts.buffer, side, forces)
        },
        twin: &[&atoms, &starts, &side, &atoms.len()],
        expected: &|i| force_on(&atoms, &starts, side, i).into(),
        agreement: within(2e-3).but_for(0.001),
    })
}
