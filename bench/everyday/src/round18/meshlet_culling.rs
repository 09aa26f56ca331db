//! Whether to draw each cluster of triangles, by the frustum, its cone of normals and a pyramid of
//! the last frame's depths.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

use crate::prelude::*;

/// Of the square screen, in pixels.
const SIDE: usize = 1024;
const NEAR: f32 = 0.5;
const MESHLETS_PER_MESH: usize = 48;

/// In the camera's space, which looks along z and sees a right angle.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Instance {
    rotation: Quat,
    translation: Vec3,
    scale: f32,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Meshlet {
    centre: Vec3,
    radius: f32,
    cone_axis: Vec3,
    cone_sine: f32,
}

enum Verdict {
    Visible,
    Outside,
    FacesAway,
    TooSmall,
    Hidden,
}

/// The `pyramid` has the farthest depth under each texel, and its finest level comes first.
fn judge(instance: &Instance, meshlet: &Meshlet, pyramid: &[f32], starts: &[u32]) -> Verdict {
    let centre = instance.rotation * meshlet.centre * instance.scale + instance.translation;
    let radius = meshlet.radius * instance.scale;
    let (front, back) = (centre.z - radius, centre.z + radius);
    let beyond_sides = centre.xy().abs().max_element() - centre.z;
    if back < NEAR || beyond_sides > std::f32::consts::SQRT_2 * radius {
        return Verdict::Outside;
    }
    let axis = instance.rotation * meshlet.cone_axis;
    if centre.dot(axis) >= meshlet.cone_sine * centre.length() + radius {
        return Verdict::FacesAway;
    }
    if front < NEAR {
        return Verdict::Visible;
    }
    let to_pixels = |it: Vec2| {
        ((it + 1.0) * (SIDE / 2) as f32).clamp(Vec2::ZERO, Vec2::splat((SIDE - 1) as f32))
    };
    let (low, high) = (centre.xy() - radius, centre.xy() + radius);
    let (over_front, over_back) = (front.recip(), back.recip());
    let low = to_pixels((low * over_front).min(low * over_back)).round().as_uvec2();
    let high = to_pixels((high * over_front).max(high * over_back)).round().as_uvec2();
    if low.cmpeq(high).any() {
        return Verdict::TooSmall;
    }
    // At this level the box touches at most two texels each way.
    let level = (high - low).max_element().next_power_of_two().ilog2();
    let (texels, width) = (&pyramid[starts[level as usize] as usize..], SIDE >> level);
    let (low, high) = (low >> level, high >> level);
    let is_hidden = (low.y..=high.y)
        .all(|y| (low.x..=high.x).all(|x| texels[y as usize * width + x as usize] < front));
    if is_hidden { Verdict::Hidden } else { Verdict::Visible }
}

#[kernel(block = 256)]
fn meshlet_culling(
    candidates: &[[u32; 2]],
    instances: &[Instance],
    meshlets: &[Meshlet],
    pyramid: &[f32],
    starts: &[u32],
    verdicts: Disjoint<u8>,
) {
    for (i, verdict) in verdicts {
        let [instance, meshlet] = candidates[i].map(|it| it as usize);
        *verdict = judge(&instances[instance], &meshlets[meshlet], pyramid, starts) as u8;
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (count, meshes) = (trial.size(1 << 19), 256);
    let instances = trial.random(count, |rng| Instance {
        rotation: Quat::from_array(rng.array(-1.0, 1.0)).normalize(),
        translation: Vec3::from(rng.array(-70.0, 70.0)) + 65.0 * Vec3::Z,
        scale: rng.between(0.3, 4.0),
    })?;
    let meshlets = trial.random(meshes * MESHLETS_PER_MESH, |rng| {
        let centre = Vec3::from(rng.array(-1.0, 1.0));
        let (radius, cone_sine) = (rng.between(0.05, 0.4), rng.between(0.2, 1.0));
        Meshlet { centre, radius, cone_axis: centre.normalize(), cone_sine }
    })?;
    let n = count * MESHLETS_PER_MESH;
    let candidates = trial.upload(
        trial.draw(n, |_, i| [i / MESHLETS_PER_MESH, i % meshlets.len()].map(|it| it as u32)),
    )?;
    let mut levels = vec![trial.draw(SIDE * SIDE, |rng, i| {
        let wave = |k: usize| (0.02 * k as f32).sin();
        80.0 + 60.0 * wave(i % SIDE) * wave(i / SIDE) + rng.f32()
    })];
    for level in 1..=SIDE.ilog2() as usize {
        let (finer, width) = (&levels[level - 1], SIDE >> level);
        levels.push(trial.draw(width * width, |_, i| {
            let corner = 4 * width * (i / width) + 2 * (i % width);
            [0, 1, 2 * width, 2 * width + 1].iter().fold(0.0, |far, k| finer[corner + k].max(far))
        }));
    }
    let (pyramid, starts) = trial.upload_lists(&levels)?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, u8::MAX),
        ours: &|device, grid, to| {
            let (list, instances) = (&candidates.buffer, &instances.buffer);
            let (meshlets, pyramid, starts) = (&meshlets.buffer, &pyramid.buffer, &starts.buffer);
            meshlet_culling::launch(device, grid, list, instances, meshlets, pyramid, starts, to)
        },
        twin: &[&candidates, &instances, &meshlets, &pyramid, &starts, &n],
        expected: &|i| {
            let [instance, meshlet] = candidates[i].map(|it| it as usize);
            judge(&instances[instance], &meshlets[meshlet], &pyramid, &starts) as u8
        },
        agreement: EXACT.but_for(0.001),
    })
}
