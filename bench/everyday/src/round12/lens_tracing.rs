//! Follows rays of many colours from a camera's film through its lens, unless a rim stops them.

use glam::{Vec2, Vec3};

use crate::prelude::*;

const MOST_STEPS: usize = 8;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Profile {
    Stop,
    Sphere { curvature: f32 },
    Asphere { even_terms: [f32; 3] },
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Surface {
    profile: Profile,
    /// From the last surface, along the axis.
    distance: f32,
    radius: f32,
    /// The terms of the refractive index beyond it.
    cauchy: [f32; 2],
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Sample {
    film: Vec2,
    slope: Vec2,
    wavelength: f32,
}

struct Hit {
    point: Vec3,
    /// `None` where there is no glass.
    normal: Option<Vec3>,
}

impl Profile {
    /// The surface crosses the axis at the origin.
    fn hit(self, from: Vec3, direction: Vec3) -> Option<Hit> {
        let on_plane = || from - direction * (from.z / direction.z);
        match self {
            Self::Stop => Some(Hit { point: on_plane(), normal: None }),
            Self::Sphere { curvature } => {
                let outside = curvature * from.length_squared() - 2.0 * from.z;
                let closing = direction.z - curvature * from.dot(direction);
                let discriminant = closing * closing - curvature * outside;
                (discriminant >= 0.0).then(|| {
                    let point = from + direction * (outside / (closing + discriminant.sqrt()));
                    Hit { point, normal: Some(Vec3::Z - point * curvature) }
                })
            }
            Self::Asphere { even_terms: [a, b, c] } => {
                let mut point = on_plane();
                for _ in 0..MOST_STEPS {
                    let square = point.truncate().length_squared();
                    let sag = square * (a + square * (b + square * c));
                    let rise = 2.0 * a + square * (4.0 * b + square * 6.0 * c);
                    let normal = (point.truncate() * -rise).extend(1.0);
                    let step = (sag - point.z) / normal.dot(direction);
                    point += direction * step;
                    if step.abs() < 1e-4 {
                        return Some(Hit { point, normal: Some(normal.normalize()) });
                    }
                }
                None
            }
        }
    }
}

/// The new direction, and the share of the light that takes it by Fresnel's equations.
fn refract(direction: Vec3, normal: Vec3, ratio: f32) -> Option<(Vec3, f32)> {
    let before = direction.dot(normal);
    let square = 1.0 - ratio * ratio * (1.0 - before * before);
    if square <= 0.0 {
        return None;
    }
    let after = square.sqrt();
    let reflected = |a: f32, b: f32| ((ratio * a - b) / (ratio * a + b)).powi(2);
    let share = 1.0 - 0.5 * (reflected(before, after) + reflected(after, before));
    Some((direction * ratio + normal * (after - ratio * before), share))
}

/// The direction in which the ray leaves, as long as the share of its light that is left.
fn trace(lens: &[Surface], sample: &Sample) -> Option<Vec3> {
    let (mut from, mut direction) = (sample.film.extend(0.0), sample.slope.extend(1.0).normalize());
    let (mut index, mut light, dispersion) = (1.0, 1.0, sample.wavelength.powi(-2));
    for surface in lens {
        let Hit { point, normal } =
            surface.profile.hit(from - Vec3::Z * surface.distance, direction)?;
        let clearance = surface.radius.powi(2) - point.truncate().length_squared();
        if clearance <= 0.0 {
            return None;
        }
        // With a soft rim, it matters little on which side of it rounding puts a ray.
        light *= (0.25 * clearance).min(1.0);
        if let Some(normal) = normal {
            let beyond = surface.cauchy[0] + surface.cauchy[1] * dispersion;
            let (bent, share) = refract(direction, normal, index / beyond)?;
            (direction, index, light) = (bent, beyond, light * share);
        }
        from = point;
    }
    Some(direction * light)
}

#[kernel(block = 128)]
fn lens_tracing(lens: &[Surface], samples: &[Sample], rays: Disjoint<[f32; 3]>) {
    for (i, ray) in rays {
        *ray = trace(lens, &samples[i]).unwrap_or_default().into();
    }
}

fn seven_piece_lens() -> Vec<Surface> {
    let (air, crown, flint) = ([1.0, 0.0], [1.505, 0.004], [1.67, 0.012]);
    let sphere = |curvature| Profile::Sphere { curvature };
    let asphere = |even_terms| Profile::Asphere { even_terms };
    let table = [
        (asphere([0.012, -2e-5, 4e-8]), 12.0, 10.0, crown),
        (sphere(-0.015), 4.0, 10.0, air),
        (sphere(0.03), 1.0, 9.5, crown),
        (sphere(-0.01), 4.0, 9.0, flint),
        (sphere(0.04), 2.0, 8.0, air),
        (Profile::Stop, 4.0, 6.0, air),
        (sphere(-0.04), 4.0, 7.5, flint),
        (sphere(0.01), 2.0, 8.5, crown),
        (sphere(-0.03), 4.0, 9.0, air),
        (sphere(0.01), 1.0, 10.0, crown),
        (asphere([-0.008, 3e-5, -5e-8]), 3.0, 10.0, air),
        (sphere(0.015), 1.0, 10.0, flint),
        (sphere(0.005), 3.0, 10.0, air),
    ];
    Vec::from(table.map(|(profile, distance, radius, cauchy)| Surface {
        profile,
        distance,
        radius,
        cauchy,
    }))
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(6 << 20);
    let lens = trial.upload(seven_piece_lens())?;
    let samples = trial.random(n, |rng| Sample {
        film: rng.array(-5.0, 5.0).into(),
        slope: rng.array(-0.25, 0.25).into(),
        wavelength: rng.between(0.4, 0.7),
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f32::NAN; 3]),
        ours: &|device, grid, to| {
            lens_tracing::launch(device, grid, &lens.buffer, &samples.buffer, to)
        },
        twin: &[&lens, &lens.len(), &samples, &n],
        expected: &|i| trace(&lens, &samples[i]).unwrap_or_default().into(),
        agreement: within(1e-3),
    })
}
