//! Blurs a cube map of the surroundings for glossy surfaces, by importance sampling of a GGX lobe.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4, vec3};

use crate::prelude::*;

/// Of a face of the source, in texels.
const SIDE: usize = 128;
const SAMPLES: u32 = 64;

type Face = [[[f32; 4]; SIDE]; SIDE];

/// The way to texel `i` of a cube whose faces are +x, -x, +y, -y, +z and -z.
fn direction_of(i: usize, side: usize) -> Vec3 {
    let [u, v] = [i % side, i / side % side].map(|it| (2 * it + 1) as f32 / side as f32 - 1.0);
    let face = i / side / side;
    let major = if face.is_multiple_of(2) { 1.0 } else { -1.0 };
    let direction = match face / 2 {
        0 => vec3(major, u, v),
        1 => vec3(v, major, u),
        _ => vec3(u, v, major),
    };
    direction.normalize()
}

fn look_up(faces: &[Face], direction: Vec3) -> Vec4 {
    let size = direction.abs();
    let (axis, major, across) = if size.x >= size.y && size.x >= size.z {
        (0, direction.x, direction.yz())
    } else if size.y >= size.z {
        (1, direction.y, direction.zx())
    } else {
        (2, direction.z, direction.xy())
    };
    let face = &faces[2 * axis + usize::from(major < 0.0)];
    let place = (across * major.abs().recip() + 1.0) * (SIDE / 2) as f32 - 0.5;
    let place = place.clamp(Vec2::ZERO, Vec2::splat((SIDE - 1) as f32));
    let [x, y] = place.to_array().map(|it| (it as usize).min(SIDE - 2));
    let share = place - Vec2::new(x as f32, y as f32);
    let along = |y: usize| Vec4::from(face[y][x]).lerp(face[y][x + 1].into(), share.x);
    along(y).lerp(along(y + 1), share.y)
}

/// The viewer is taken to lie along the normal.
fn blur(faces: &[Face], normal: Vec3, roughness: f32) -> Vec4 {
    let (tangent, bitangent) = normal.any_orthonormal_pair();
    let width_squared = roughness.powi(4);
    let (mut light, mut weights) = (Vec4::ZERO, 0.0);
    for k in 0..SAMPLES {
        // Hammersley's points.
        let (turn, height) =
            (k as f32 / SAMPLES as f32, k.reverse_bits() as f32 / 2.0_f32.powi(32));
        let cos_squared = (1.0 - height) / (1.0 + (width_squared - 1.0) * height);
        let (up, out) = (cos_squared.sqrt(), (1.0 - cos_squared).sqrt());
        let (sin, cos) = (TAU * turn).sin_cos();
        let halfway = tangent * (out * cos) + bitangent * (out * sin) + normal * up;
        let weight = 2.0 * cos_squared - 1.0;
        if weight > 0.0 {
            light += weight * look_up(faces, 2.0 * up * halfway - normal);
            weights += weight;
        }
    }
    light / weights
}

#[kernel(block = 256)]
fn specular_prefilter(faces: &[Face], side: usize, roughness: f32, texels: Disjoint<[f32; 4]>) {
    for (i, texel) in texels {
        *texel = blur(faces, direction_of(i, side), roughness).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (side, roughness) = (trial.size(1 << 17).isqrt(), 0.5);
    let texels = trial.draw(6 * SIDE * SIDE, |rng, i| {
        let waves = (7.0 * direction_of(i, SIDE)).map(f32::sin);
        (1.2 + waves + Vec3::from(rng.array(0.0, 0.1))).extend(1.0).to_array()
    });
    let faces = trial.upload(texels.as_chunks::<SIDE>().0.as_chunks::<SIDE>().0.to_vec())?;
    let n = 6 * side * side;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, [f32::NAN; 4]),
        ours: &|device, grid, to| {
            specular_prefilter::launch(device, grid, &faces.buffer, side, roughness, to)
        },
        twin: &[&faces, &side, &roughness],
        expected: &|i| blur(&faces, direction_of(i, side), roughness).into(),
        // Rounding can put a sample on either side of a seam.
        agreement: within(1e-4).but_for(0.005),
    })
}
