//! How far each feature moves between two frames, by Lucas and Kanade's method with a warp for each.

use glam::{Vec2, Vec3};

use crate::prelude::*;

const WINDOW: usize = 15;
const STEPS: usize = 5;
const FARTHEST: f32 = 4.0;

struct Frame<'a> {
    pixels: &'a [u8],
    width: usize,
}

impl Frame<'_> {
    fn at(&self, x: usize, y: usize) -> f32 {
        self.pixels[y * self.width + x].into()
    }

    fn gradient(&self, x: usize, y: usize) -> Vec2 {
        0.5 * Vec2::new(
            self.at(x + 1, y) - self.at(x - 1, y),
            self.at(x, y + 1) - self.at(x, y - 1),
        )
    }

    fn shifted(&self, x: usize, y: usize, shift: Vec2) -> f32 {
        let whole = shift.floor();
        let part = shift - whole;
        let x = x.wrapping_add_signed(whole.x as isize);
        let y = y.wrapping_add_signed(whole.y as isize);
        let [upper, lower] =
            [y, y + 1].map(|y| self.at(x, y) + part.x * (self.at(x + 1, y) - self.at(x, y)));
        upper + part.y * (lower - upper)
    }
}

/// The caller works on its `share` of the window, and `total` adds up the sums of all shares.
/// `None` if the window has too little texture.
fn track(
    [before, after]: &[Frame; 2],
    [left, top]: [u32; 2],
    share: impl Iterator<Item = usize> + Clone,
    total: impl Fn(f32) -> f32,
) -> Option<Vec2> {
    let places = share.map(|k| (left as usize + k % WINDOW, top as usize + k / WINDOW));
    let gradients = places.clone().map(|(x, y)| before.gradient(x, y));
    let tensor: Vec3 = gradients.map(|it| Vec3::new(it.x * it.x, it.x * it.y, it.y * it.y)).sum();
    let [xx, xy, yy] = tensor.to_array().map(&total);
    let determinant = xx * yy - xy * xy;
    if determinant < 1.0 {
        return None;
    }
    let mut shift = Vec2::ZERO;
    for _ in 0..STEPS {
        let pull = |(x, y)| before.gradient(x, y) * (before.at(x, y) - after.shifted(x, y, shift));
        let [x, y] = places.clone().map(pull).sum::<Vec2>().to_array().map(&total);
        shift += Vec2::new(yy * x - xy * y, xx * y - xy * x) / determinant;
        shift = shift.clamp(Vec2::splat(-FARTHEST), Vec2::splat(FARTHEST));
    }
    Some(shift)
}

#[kernel(block = 128)]
fn feature_tracking(
    before: &[u8],
    after: &[u8],
    width: usize,
    corners: &[[u32; 2]],
    shifts: &[Slot<[f32; 2]>],
) {
    let feature = thread::global_index() / warp::size();
    let Some(&corner) = corners.get(feature) else { return };
    let frames = [before, after].map(|pixels| Frame { pixels, width });
    let share = (warp::lane()..WINDOW * WINDOW).step_by(warp::size());
    let shift = track(&frames, corner, share, |sum| warp::reduce(sum, |a, b| a + b));
    if warp::lane() == 0 {
        shifts[feature].set(shift.unwrap_or_default().into());
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, width) = (trial.size(1 << 17), trial.size(1 << 21).isqrt());
    let frame = |time: f32| {
        trial.upload(trial.draw(width * width, |rng, i| {
            let (x, y) = ((i % width) as f32 - 1.3 * time, (i / width) as f32 + 0.8 * time);
            let waves = (0.31 * x + 0.12 * y).sin() + (0.13 * x - 0.37 * y).sin();
            (55.0 * waves + rng.between(125.0, 131.0)) as u8
        }))
    };
    let (before, after) = (frame(0.0)?, frame(1.0)?);
    let margin = FARTHEST as u32 + 1;
    let corners = trial
        .random(n, |rng| [(); 2].map(|()| rng.u32(margin..(width - WINDOW) as u32 - margin)))?;
    let frames = [&before, &after].map(|it| Frame { pixels: &it.host, width });
    trial.compare(Job {
        shape: Shape::cover(n * trial.warp_size(), 128),
        output: (n, [f32::NAN; 2]),
        ours: &|device, grid, to| {
            let (before, after) = (&before.buffer, &after.buffer);
            feature_tracking::launch(device, grid, before, after, width, &corners.buffer, to)
        },
        twin: &[&before, &after, &width, &corners, &n],
        expected: &|i| {
            track(&frames, corners[i], 0..WINDOW * WINDOW, |sum| sum).unwrap_or_default().into()
        },
        agreement: within(1e-3),
    })
}
