//! Lights each pixel's surface with suns, bulbs and spots, by the GGX model of microfacets.

use std::f32::consts::{FRAC_1_PI, PI};

use glam::Vec3;

use crate::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Surface {
    position: Vec3,
    normal: Vec3,
    albedo: [u8; 3],
    metalness: u8,
    roughness: f32,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Source {
    Sun { towards: Vec3 },
    Bulb { position: Vec3 },
    Spot { position: Vec3, axis: Vec3, edge: f32 },
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Light {
    colour: Vec3,
    source: Source,
}

impl Source {
    /// The direction from a `point` to the light, and the share of it that arrives.
    fn seen_from(&self, point: Vec3) -> (Vec3, f32) {
        let falling = |position: Vec3| {
            let share = (position - point).length_squared().recip();
            ((position - point) * share.sqrt(), share)
        };
        match *self {
            Self::Sun { towards } => (towards, 1.0),
            Self::Bulb { position } => falling(position),
            Self::Spot { position, axis, edge } => {
                let (towards, share) = falling(position);
                let inside = ((-towards.dot(axis) - edge) * 10.0).clamp(0.0, 1.0);
                (towards, share * inside * inside)
            }
        }
    }
}

fn shade(surface: &Surface, lights: &[Light], eye: Vec3) -> Vec3 {
    let unit = |byte: u8| f32::from(byte) / 255.0;
    let (albedo, metalness) = (Vec3::from(surface.albedo.map(unit)), unit(surface.metalness));
    let diffuse = albedo * ((1.0 - metalness) * FRAC_1_PI);
    let head_on = Vec3::splat(0.04).lerp(albedo, metalness);
    let (view, spread) = ((eye - surface.position).normalize(), surface.roughness.powi(4));
    let masking = |cosine: f32| cosine + (spread + (1.0 - spread) * cosine * cosine).sqrt();
    let view_masking = masking(surface.normal.dot(view).max(0.0));
    let reflected = lights.iter().filter_map(|light| {
        let (towards, share) = light.source.seen_from(surface.position);
        let cosine = surface.normal.dot(towards);
        (cosine > 0.0 && share > 0.0).then(|| {
            let half = (towards + view).normalize();
            let peak = surface.normal.dot(half).powi(2) * (spread - 1.0) + 1.0;
            let gloss = spread / (PI * peak * peak * masking(cosine) * view_masking);
            let fresnel = head_on.lerp(Vec3::ONE, (1.0 - half.dot(view)).powi(5));
            (diffuse + fresnel * gloss) * light.colour * (share * cosine)
        })
    });
    reflected.sum()
}

#[kernel(block = 256)]
fn deferred_shading(surfaces: &[Surface], lights: &[Light], eye: Vec3, image: Disjoint<[f32; 3]>) {
    for (pixel, colour) in image {
        *colour = shade(&surfaces[pixel], lights, eye).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (side, eye) = (trial.size(1 << 22).isqrt(), Vec3::new(0.5, 12.0, -1.0));
    let upwards =
        |rng: &mut Rng| Vec3::new(rng.between(-0.4, 0.4), 1.0, rng.between(-0.4, 0.4)).normalize();
    let surfaces = trial.upload(trial.draw(side * side, |rng, pixel| {
        let [x, z] = [pixel % side, pixel / side].map(|it| 10.0 * it as f32 / side as f32 - 5.0);
        Surface {
            position: Vec3::new(x, rng.between(0.0, 0.1), z),
            normal: upwards(rng),
            albedo: [rng.u8(..), rng.u8(..), rng.u8(..)],
            metalness: rng.u8(..),
            roughness: rng.between(0.35, 1.0),
        }
    }))?;
    let lights = trial.upload(trial.draw(32, |rng, i| {
        let [x, z] = rng.array(-5.0, 5.0);
        let position = Vec3::new(x, rng.between(2.0, 4.0), z);
        let source = match i % 16 {
            0 => Source::Sun { towards: upwards(rng) },
            1..10 => Source::Bulb { position },
            _ => Source::Spot { position, axis: -upwards(rng), edge: rng.between(0.5, 0.8) },
        };
        Light { colour: rng.array(0.5, 4.0).into(), source }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(surfaces.len(), 256),
        output: (surfaces.len(), [f32::NAN; 3]),
        ours: &|device, grid, to| {
            deferred_shading::launch(device, grid, &surfaces.buffer, &lights.buffer, eye, to)
        },
        twin: &[&surfaces, &surfaces.len(), &lights, &lights.len(), &eye.x, &eye.y, &eye.z],
        expected: &|pixel| shade(&surfaces[pixel], &lights, eye).into(),
        agreement: within(1e-3),
    })
}
