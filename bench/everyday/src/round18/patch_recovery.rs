//! The stress at each node of a mesh of tetrahedra in `f64`, by Zienkiewicz and Zhu's linear fit to
//! the elements that surround it.

use glam::{DMat3, DVec3};

use crate::prelude::*;

/// The fit has four unknowns, and needs more samples than that.
const FEWEST_SAMPLES: usize = 5;
/// Of the scatter's determinant to the cube of its trace.
const FLATTEST: f64 = 2e-3;

/// In Voigt's order.
type Stress = [f64; 6];

/// At an element's centroid, where its stress is most accurate.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Sample {
    place: DVec3,
    stress: Stress,
}

fn recover(node: DVec3, patch: &[u32], samples: &[Sample]) -> Stress {
    let members = || patch.iter().map(|&element| &samples[element as usize]);
    let share = (patch.len() as f64).recip();

    // Offsets from the node keep the sums small, wherever the mesh lies.
    let (mut total, mut scatter) = (DVec3::ZERO, DMat3::ZERO);
    for offset in members().map(|sample| sample.place - node) {
        total += offset;
        scatter += outer_product(offset, offset);
    }
    let mean = total * share;
    scatter -= outer_product(total, mean);

    // A small or flat patch at the boundary gets the plain average.
    let trace = scatter.x_axis.x + scatter.y_axis.y + scatter.z_axis.z;
    let can_fit = patch.len() >= FEWEST_SAMPLES && scatter.determinant() > FLATTEST * trace.powi(3);
    let tilt = if can_fit { scatter.inverse() * mean } else { DVec3::ZERO };

    let mut stress = Stress::default();
    for sample in members() {
        let weight = share - tilt.dot(sample.place - node - mean);
        for (sum, component) in stress.iter_mut().zip(sample.stress) {
            *sum += weight * component;
        }
    }
    stress
}

fn outer_product(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

#[kernel(block = 128)]
fn patch_recovery(
    nodes: &[[f64; 3]],
    samples: &[Sample],
    patches: &[u32],
    starts: &[u32],
    stresses: Disjoint<Stress>,
) {
    for (i, stress) in stresses {
        let patch = &patches[starts[i] as usize..starts[i + 1] as usize];
        *stress = recover(nodes[i].into(), patch, samples);
    }
}

/// Cuts each cube of a grid in five: a tetrahedron at each odd corner, and one of the even corners.
fn tetrahedra(side: usize) -> Vec<[usize; 4]> {
    let (mut elements, cubes) = (Vec::new(), side - 1);
    for cube in 0..cubes.pow(3) {
        let [x, y, z] = [cube % cubes, cube / cubes % cubes, cube / cubes / cubes];
        let node = |k: usize| x + (k & 1) + side * (y + ((k >> 1) & 1) + side * (z + (k >> 2)));
        let even = [0, 3, 5, 6].map(|k| k ^ ((x + y + z) % 2));
        elements.push(even.map(node));
        elements.extend(even.map(|k| k ^ 1).map(|odd| [odd, odd ^ 1, odd ^ 2, odd ^ 4].map(node)));
    }
    elements
}

pub fn run(trial: &Trial) -> Outcome {
    let side = (trial.size(1 << 19) as f64).cbrt() as usize;
    let n = side.pow(3);
    let nodes = trial.upload(trial.draw(n, |rng, i| {
        [i % side, i / side % side, i / side / side].map(|it| it as f64 + 0.3 * rng.f64())
    }))?;
    let elements = tetrahedra(side);
    let samples = trial.upload(trial.draw(elements.len(), |rng, i| {
        let place = elements[i].iter().map(|&node| DVec3::from(nodes[node])).sum::<DVec3>() / 4.0;
        Sample { place, stress: std::array::from_fn(|k| place[k % 3] + 5.0 * rng.f64()) }
    }))?;
    let mut lists = vec![Vec::new(); n];
    for (corners, element) in elements.iter().zip(0_u32..) {
        corners.iter().for_each(|&node| lists[node].push(element));
    }
    let (patches, starts) = trial.upload_lists(&lists)?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 6]),
        ours: &|device, grid, to| {
            let (nodes, samples) = (&nodes.buffer, &samples.buffer);
            patch_recovery::launch(
                device,
                grid,
                nodes,
                samples,
                &patches.buffer,
                &starts.buffer,
                to,
            )
        },
        twin: &[&nodes, &samples, &patches, &starts, &n],
        expected: &|i| recover(nodes[i].into(), &lists[i], &samples),
        agreement: within(1e-10),
    })
}
