//! Where each fragment's ray meets a tiled map of depths, by marching and then bisecting, and how
//! much light gets there.

use glam::{FloatExt, Vec2, Vec3};

use crate::prelude::*;

const SIDE: usize = 512;
/// In texels.
const DEEPEST: f32 = 24.0;
const BISECTIONS: usize = 5;
const SHADOW_STEPS: usize = 12;

/// Its directions are in tangent space, and point away from the surface.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Fragment {
    texel: Vec2,
    to_eye: Vec3,
    to_light: Vec3,
}

struct Relief<'a>(&'a [[u8; SIDE]]);

impl Relief<'_> {
    /// From zero to one.
    fn depth(&self, place: Vec2) -> f32 {
        let corner = place.floor();
        let (share, corner) = (place - corner, corner.as_ivec2());
        let wrapped = |k: i32| k.rem_euclid(SIDE as i32) as usize;
        let [near, far] = [corner.y, corner.y + 1].map(|y| {
            let row = &self.0[wrapped(y)];
            f32::from(row[wrapped(corner.x)]).lerp(row[wrapped(corner.x + 1)].into(), share.x)
        });
        near.lerp(far, share.y) * (1.0 / 255.0)
    }

    fn shade(&self, fragment: &Fragment) -> Vec3 {
        let slant = |direction: Vec3| direction.truncate() * (DEEPEST / direction.z);
        let sight = slant(fragment.to_eye);
        let is_under = |depth: f32| depth >= self.depth(fragment.texel - sight * depth);
        // A grazing ray needs more layers.
        let layers = (40.0 - 28.0 * fragment.to_eye.z) as usize;
        let thickness = (layers as f32).recip();
        let layer = (1..layers).find(|&k| is_under(k as f32 * thickness)).unwrap_or(layers);
        let (mut depth, mut step) = ((layer as f32 - 0.5) * thickness, 0.25 * thickness);
        for _ in 0..BISECTIONS {
            depth += if is_under(depth) { -step } else { step };
            step *= 0.5;
        }
        let place = fragment.texel - sight * depth;
        if fragment.to_light.z <= 0.05 {
            return place.extend(0.0);
        }
        let (beam, mut shadow) = (slant(fragment.to_light), 0.0_f32);
        for k in 1..=SHADOW_STEPS {
            let rise = depth * (k as f32 * (1.0 / SHADOW_STEPS as f32));
            shadow = shadow.max(8.0 * (depth - rise - self.depth(place + beam * rise)));
            if shadow >= 1.0 {
                return place.extend(0.0);
            }
        }
        place.extend((1.0 - shadow) * fragment.to_light.z)
    }
}

#[kernel(block = 256)]
fn relief_mapping(depths: &[[u8; SIDE]], fragments: &[Fragment], hits: Disjoint<[f32; 3]>) {
    for (i, hit) in hits {
        *hit = Relief(depths).shade(&fragments[i]).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 22).isqrt();
    let depths = trial.upload(trial.draw(SIDE, |rng, y| {
        let wave = |k: usize| (std::f32::consts::TAU * k as f32 / SIDE as f32).sin();
        std::array::from_fn::<_, SIDE, _>(|x| {
            (125.0 + 80.0 * wave(13 * x) * wave(11 * y) + 35.0 * wave(29 * x + 17 * y)) as u8
                + rng.u8(..6)
        })
    }))?;
    let fragments = trial.upload(trial.draw(side * side, |_, i| {
        let texel =
            Vec2::new((i % side) as f32, (i / side) as f32) * (1400.0 / side as f32) - 700.0;
        let towards = |point: Vec3| (point - texel.extend(0.0)).normalize();
        let (eye, light) = (Vec3::new(100.0, -800.0, 500.0), Vec3::new(-500.0, 300.0, 400.0));
        Fragment { texel, to_eye: towards(eye), to_light: towards(light) }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(fragments.len(), 256),
        output: (fragments.len(), [f32::NAN; 3]),
        ours: &|device, grid, to| {
            relief_mapping::launch(device, grid, &depths.buffer, &fragments.buffer, to)
        },
        twin: &[&depths, &fragments, &fragments.len()],
        expected: &|i| Relief(&depths).shade(&fragments[i]).into(),
        agreement: within(5e-4).but_for(0.01),
    })
}
