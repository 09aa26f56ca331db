//! Blurs what is out of focus: each pixel gathers a spiral of others into a near and a far layer.

use glam::{Vec3, Vec4};

use crate::prelude::*;

const TAPS: usize = 64;
const WIDEST_BLUR: f32 = 12.0;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Pixel {
    colour: Vec3,
    /// The radius of the circle of confusion, which is negative before the plane of focus.
    blur: f32,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Tap {
    dx: i16,
    dy: i16,
    distance: f32,
}

impl Tap {
    /// The first tap is the pixel itself, so that the far layer is never empty.
    fn on_spiral(index: usize) -> Self {
        const GOLDEN_ANGLE: f32 = 2.399_963;
        let distance = WIDEST_BLUR * (index as f32 / TAPS as f32).sqrt();
        let (sin, cos) = (GOLDEN_ANGLE * index as f32).sin_cos();
        Self { dx: (distance * cos).round() as i16, dy: (distance * sin).round() as i16, distance }
    }

    /// How much of this tap a circle covers, with a soft rim.
    fn coverage(&self, radius: f32) -> f32 {
        (0.5 * (radius - self.distance) + 1.0).clamp(0.0, 1.0)
    }
}

fn gather(image: &[Pixel], width: usize, height: usize, taps: &[Tap], i: usize) -> Vec3 {
    let (x, y, own_blur) = (i % width, i / width, image[i].blur);
    let (mut near, mut far) = (Vec4::ZERO, Vec4::ZERO);
    for tap in taps {
        let column = x.saturating_add_signed(tap.dx.into()).min(width - 1);
        let row = y.saturating_add_signed(tap.dy.into()).min(height - 1);
        let Pixel { colour, blur } = image[row * width + column];
        // The background must not bleed over something sharper in front of it.
        far += colour.extend(1.0) * tap.coverage(blur.min(own_blur).max(0.0));
        near += colour.extend(1.0) * tap.coverage(-blur);
    }
    let opacity = (3.0 * near.w / taps.len() as f32).min(1.0);
    let mean = |layer: Vec4| layer.truncate() * layer.w.max(1e-4).recip();
    mean(far).lerp(mean(near), opacity)
}

#[kernel(block = 256)]
fn depth_of_field(
    image: &[Pixel],
    width: usize,
    height: usize,
    taps: &[Tap],
    blurred: Disjoint<[f32; 3]>,
) {
    for (i, colour) in blurred {
        *colour = gather(image, width, height, taps, i).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 23);
    let width = 1 << n.ilog2().div_ceil(2);
    let height = n / width;
    let patches = trial.draw(n / (32 * 32), |rng, _| rng.between(-WIDEST_BLUR, WIDEST_BLUR));
    let image = trial.upload(trial.draw(n, |rng, i| Pixel {
        colour: rng.array(0.0, 1.0).into(),
        blur: patches[i / width / 32 * (width / 32) + i % width / 32] * rng.between(0.9, 1.0),
    }))?;
    let taps = trial.upload(Vec::from_iter((0..TAPS).map(Tap::on_spiral)))?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, [f32::NAN; 3]),
        ours: &|device, grid, to| {
            depth_of_field::launch(device, grid, &image.buffer, width, height, &taps.buffer, to)
        },
        twin: &[&image, &width, &height, &taps, &TAPS],
        expected: &|i| gather(&image, width, height, &taps, i).into(),
        agreement: within(1e-5),
    })
}
