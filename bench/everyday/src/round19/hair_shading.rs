//! Lights fragments of hair by Marschner's three paths: off a strand, through it, and back out.

use std::array::from_fn;
use std::f32::consts::{PI, TAU};

use glam::Vec3;

use crate::prelude::*;

const REFRACTION: f32 = 1.55;
const CUTICLE_TILT: f32 = 0.035;
const AZIMUTH_SPREAD: f32 = 0.25;
const MELANIN_ABSORPTION: Vec3 = Vec3::new(0.42, 0.7, 1.37);

/// The eye is at the origin.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Fragment {
    position: [f32; 3],
    tangent: [f32; 3],
    /// From -1 to 1 across the strand.
    offset: f32,
    melanin: f32,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Light {
    position: [f32; 3],
    intensity: [f32; 3],
}

struct Lobe {
    colour: Vec3,
    inclination: f32,
    width: f32,
    azimuth: f32,
}

impl Lobe {
    fn towards(&self, inclination: f32, azimuth: f32) -> Vec3 {
        let deviation = (inclination - self.inclination) / self.width;
        let gaussian = (-0.5 * deviation * deviation).exp() / (self.width * TAU.sqrt());
        let turn = azimuth - self.azimuth;
        let decay = (-(turn - TAU * (turn / TAU).round()).abs() / AZIMUTH_SPREAD).exp();
        let logistic = decay / (AZIMUTH_SPREAD * (1.0 + decay).powi(2));
        self.colour * (gaussian * logistic)
    }
}

impl Fragment {
    /// `sin` is that of the eye's inclination from the plane across the strand.
    fn lobes(&self, sin: f32, roughness: f32) -> [Lobe; 3] {
        let cos = (1.0 - sin * sin).sqrt();
        let inner_offset = self.offset * cos / (REFRACTION.powi(2) - sin * sin).sqrt();
        let chord =
            2.0 * ((1.0 - inner_offset.powi(2)) / (1.0 - (sin / REFRACTION).powi(2))).sqrt();
        let passed = (MELANIN_ABSORPTION * (-self.melanin * chord)).exp();
        let head_on = ((REFRACTION - 1.0) / (REFRACTION + 1.0)).powi(2);
        let facing = cos * (1.0 - self.offset.powi(2)).sqrt();
        let fresnel = head_on + (1.0 - head_on) * (1.0 - facing).powi(5);
        let through = (1.0 - fresnel).powi(2) * passed;
        let colours = [Vec3::splat(fresnel), through, through * passed * fresnel];
        let (mirror, outer, inner) = (-sin.asin(), self.offset.asin(), inner_offset.asin());
        from_fn(|path| Lobe {
            colour: colours[path],
            inclination: mirror + CUTICLE_TILT * [-2.0, 1.0, 4.0][path],
            width: roughness * [1.0, 0.5, 2.0][path],
            azimuth: path as f32 * (2.0 * inner + PI) - 2.0 * outer,
        })
    }

    fn shade(&self, lights: &[Light], roughness: f32) -> Vec3 {
        let (position, tangent) = (Vec3::from(self.position), Vec3::from(self.tangent));
        let to_eye = -position.normalize();
        let side = tangent.cross(to_eye).normalize();
        let front = side.cross(tangent);
        let lobes = self.lobes(tangent.dot(to_eye), roughness);
        let scattered = |light: &Light| {
            let offset = Vec3::from(light.position) - position;
            let inclination = offset.normalize().dot(tangent).clamp(-1.0, 1.0).asin();
            let azimuth = offset.dot(side).atan2(offset.dot(front));
            let share: Vec3 = lobes.iter().map(|lobe| lobe.towards(inclination, azimuth)).sum();
            share * Vec3::from(light.intensity) * offset.length_squared().recip()
        };
        lights.iter().map(scattered).sum()
    }
}

#[kernel]
fn hair_shading(
    fragments: &[Fragment],
    lights: &[Light],
    roughness: f32,
    colours: Disjoint<[f32; 3]>,
) {
    for (i, colour) in colours {
        *colour = fragments[i].shade(lights, roughness).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, roughness) = (trial.size(1 << 22), 0.2_f32);
    let fragments = trial.random(n, |rng| Fragment {
        position: (Vec3::from(rng.array(-0.3, 0.3)) + 2.0 * Vec3::Z).into(),
        tangent: (Vec3::from(rng.array(-0.5, 0.5)) - Vec3::Y).normalize().into(),
        offset: rng.between(-0.98, 0.98),
        melanin: rng.between(0.1, 1.5),
    })?;
    let lights = trial.upload(trial.draw(6, |rng, i| {
        let (sin, cos) = (i as f32).sin_cos();
        let position = [3.0 * cos, rng.between(-1.0, 1.0), 2.0 + 3.0 * sin];
        Light { position, intensity: rng.array(20.0, 60.0) }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, [f32::NAN; 3]),
        ours: &|device, grid, to| {
            hair_shading::launch(device, grid, &fragments.buffer, &lights.buffer, roughness, to)
        },
        twin: &[&fragments, &lights, &lights.len(), &roughness, &n],
        expected: &|i| fragments[i].shade(&lights, roughness).into(),
        agreement: within(1e-4),
    })
}
