//! A path tracer for a few spheres of matte, metal, glass and light.

use std::f32::consts::TAU;

use glam::Vec3;

use crate::prelude::*;

const BOUNCES: usize = 8;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Material {
    Matte,
    Metal { roughness: f32 },
    Glass { index: f32 },
    Light,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Sphere {
    centre: [f32; 3],
    radius: f32,
    colour: [f32; 3],
    material: Material,
}

impl Sphere {
    fn hit(&self, origin: Vec3, direction: Vec3) -> Option<f32> {
        let offset = Vec3::from(self.centre) - origin;
        let middle = offset.dot(direction);
        let discriminant = middle * middle - offset.length_squared() + self.radius * self.radius;
        if discriminant < 0.0 {
            return None;
        }
        let half = discriminant.sqrt();
        [middle - half, middle + half].into_iter().find(|&distance| distance > 0.01)
    }
}

struct Random(u32);

impl Random {
    fn unit(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.0 >> 8) as f32 / 16_777_216.0
    }

    fn direction(&mut self) -> Vec3 {
        let z = 2.0 * self.unit() - 1.0;
        let ((sin, cos), radius) = ((TAU * self.unit()).sin_cos(), (1.0 - z * z).sqrt());
        Vec3::new(radius * cos, radius * sin, z)
    }
}

fn trace(spheres: &[Sphere], mut direction: Vec3, random: &mut Random) -> Vec3 {
    let (mut origin, mut weight) = (Vec3::new(0.0, 2.0, -6.0), Vec3::ONE);
    for _ in 0..BOUNCES {
        let hits = spheres.iter().filter_map(|it| Some((it.hit(origin, direction)?, it)));
        let Some((distance, sphere)) = hits.reduce(|a, b| if b.0 < a.0 { b } else { a }) else {
            return weight * (0.6 + 0.4 * direction.y);
        };
        origin += direction * distance;
        weight *= Vec3::from(sphere.colour);
        let normal = (origin - Vec3::from(sphere.centre)) * (1.0 / sphere.radius);
        let cosine = direction.dot(normal);
        let mirrored = direction - normal * (2.0 * cosine);
        direction = match sphere.material {
            Material::Light => return weight * 4.0,
            Material::Matte => normal + random.direction() * 0.99,
            Material::Metal { roughness } => mirrored + random.direction() * roughness,
            Material::Glass { index } => {
                let ratio = if cosine < 0.0 { 1.0 / index } else { index };
                let squared = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
                if squared < 0.0 || random.unit() < 0.04 + 0.96 * (1.0 - cosine.abs()).powi(5) {
                    mirrored
                } else {
                    direction * ratio + normal * (squared.sqrt().copysign(cosine) - ratio * cosine)
                }
            }
        }
        .normalize();
    }
    Vec3::ZERO
}

fn shade(spheres: &[Sphere], side: usize, samples: u32, pixel: usize) -> Vec3 {
    let mut random = Random((pixel as u32).wrapping_mul(0x9e37_79b1));
    let paths = (0..samples).map(|_| {
        let x = ((pixel % side) as f32 + random.unit()) / side as f32;
        let y = ((pixel / side) as f32 + random.unit()) / side as f32;
        trace(spheres, Vec3::new(x - 0.5, 0.2 - y, 1.0).normalize(), &mut random)
    });
    paths.sum::<Vec3>() * (1.0 / samples as f32)
}

#[kernel(block = 128)]
fn path_trace(spheres: &[Sphere], side: usize, samples: u32, image: Disjoint<[f32; 3]>) {
    for (pixel, colour) in image {
        *colour = shade(spheres, side, samples, pixel).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (side, samples) = (trial.size(1 << 20).isqrt(), 2);
    let mut spheres = trial.draw(25, |rng, i| {
        let (radius, roughness) = (rng.between(0.3, 0.55), rng.between(0.0, 0.3));
        let centre = [(i % 5) as f32 * 1.2 - 2.4, radius, (i / 5) as f32 * 1.2 - 2.4];
        let material = match i % 7 {
            0..3 => Material::Matte,
            3 | 4 => Material::Metal { roughness },
            5 => Material::Glass { index: 1.5 },
            _ => Material::Light,
        };
        Sphere { centre, radius, colour: rng.array(0.4, 1.0), material }
    });
    let (centre, colour) = ([0.0, -30.0, 0.0], [0.6; 3]);
    spheres.push(Sphere { centre, radius: 30.0, colour, material: Material::Matte });
    let spheres = trial.upload(spheres)?;
    trial.compare(Job {
        shape: Shape::cover(side * side, 128),
        output: (side * side, [f32::NAN; 3]),
        ours: &|device, grid, image| {
            path_trace::launch(device, grid, &spheres.buffer, side, samples, image)
        },
        twin: &[&spheres, &spheres.len(), &side, &samples],
        expected: &|pixel| shade(&spheres, side, samples, pixel).into(),
        agreement: within(5e-3).but_for(0.02),
    })
}
