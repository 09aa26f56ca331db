//! The diffuse light on each pixel's surface, from the spherical harmonics of the eight probes
//! around it.

use std::array::from_fn;

use glam::{UVec3, Vec3};

use crate::prelude::*;

/// The probes are a unit apart.
const PROBES: UVec3 = UVec3::new(32, 8, 32);
/// Surfaces are lifted so far, so that a probe within a wall does not count as before it.
const BIAS: f32 = 0.1;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Probe {
    /// They include the cosine lobe and the harmonics' factors.
    coefficients: [Vec3; 9],
    /// It is low for a probe that sees the backs of faces.
    trust: f32,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Surface {
    point: Vec3,
    normal: Vec3,
}

fn harmonics(direction: Vec3) -> [f32; 9] {
    let Vec3 { x, y, z } = direction;
    [1.0, y, z, x, x * y, y * z, 3.0 * z * z - 1.0, x * z, x * x - y * y]
}

fn irradiance(probes: &[Probe], &Surface { point, normal }: &Surface) -> Vec3 {
    let lifted = (point + BIAS * normal).clamp(Vec3::ZERO, (PROBES - 1).as_vec3());
    let cell = lifted.as_uvec3().min(PROBES - 2);
    let harmonics = harmonics(normal);
    let (mut light, mut total_weight) = (Vec3::ZERO, 0.0);
    for corner in 0..8 {
        let place = cell + UVec3::new(corner & 1, (corner >> 1) & 1, corner >> 2);
        let probe = &probes[((place.z * PROBES.y + place.y) * PROBES.x + place.x) as usize];
        let towards = place.as_vec3() - lifted;
        let nearness = (Vec3::ONE - towards.abs()).element_product();
        let facing = 0.5 + 0.5 * towards.normalize_or_zero().dot(normal);
        let weight = probe.trust * nearness * (facing * facing + 0.2);
        let seen: Vec3 = probe.coefficients.iter().zip(harmonics).map(|(&it, by)| it * by).sum();
        // Ringing can make a probe's light negative.
        light += seen.max(Vec3::ZERO) * weight;
        total_weight += weight;
    }
    light / total_weight
}

#[kernel(block = 256)]
fn irradiance_probes(probes: &[Probe], surfaces: &[Surface], colours: Disjoint<[f32; 3]>) {
    for (i, colour) in colours {
        *colour = irradiance(probes, &surfaces[i]).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 23);
    let width = 1 << n.ilog2().div_ceil(2);
    let probes = trial.random(PROBES.element_product() as usize, |rng| Probe {
        coefficients: from_fn(|k| {
            if k == 0 { rng.array(0.2, 1.0) } else { rng.array(-0.3, 0.3) }.into()
        }),
        trust: rng.between(0.05, 1.0),
    })?;
    // Rough hills, seen from above.
    let surfaces = trial.upload(trial.draw(n, |rng, i| {
        let (x, z) = (32.0 * (i % width) as f32 / width as f32, 32.0 * i as f32 / n as f32);
        Surface {
            point: Vec3::new(x, 3.5 + 3.0 * (0.4 * x).sin() * (0.3 * z).cos(), z),
            normal: (Vec3::Y + Vec3::from(rng.array(-0.8, 0.8))).normalize(),
        }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, [f32::NAN; 3]),
        ours: &|device, grid, to| {
            irradiance_probes::launch(device, grid, &probes.buffer, &surfaces.buffer, to)
        },
        twin: &[&probes, &surfaces, &n],
        expected: &|i| irradiance(&probes, &surfaces[i]).into(),
        agreement: within(2e-4),
    })
}
