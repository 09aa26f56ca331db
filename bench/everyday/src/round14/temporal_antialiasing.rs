//! Blends each pixel with its place in the last frame, clipped to the colours that now surround it.

use glam::{Vec2, Vec3};

use crate::prelude::*;

const NEW_SHARE: f32 = 0.1;

type Pixel = [f32; 4];

#[derive(KernelArgs)]
struct Frames<'a> {
    colours: View2<'a, Pixel>,
    depths: View2<'a, f32>,
    /// In pixels, towards the last frame.
    motions: View2<'a, [f32; 2]>,
    history: View2<'a, Pixel>,
}

fn to_ycocg(Vec3 { x: red, y: green, z: blue }: Vec3) -> Vec3 {
    let magenta = 0.25 * (red + blue);
    Vec3::new(0.5 * green + magenta, 0.5 * (red - blue), 0.5 * green - magenta)
}

fn to_rgb(Vec3 { x: luma, y: orange, z: green }: Vec3) -> Vec3 {
    Vec3::new(luma - green + orange, luma + green, luma - green - orange)
}

fn catmull_rom(t: f32) -> [f32; 4] {
    [
        t * (t * (1.0 - 0.5 * t) - 0.5),
        1.0 + t * t * (1.5 * t - 2.5),
        t * (0.5 + t * (2.0 - 1.5 * t)),
        t * t * (0.5 * t - 0.5),
    ]
}

impl Frames<'_> {
    /// `None` off the screen.
    fn earlier(&self, place: Vec2) -> Option<Vec3> {
        let [width, height] = self.history.shape();
        if !(0.0..width as f32).contains(&place.x) || !(0.0..height as f32).contains(&place.y) {
            return None;
        }
        let base = (place.x as usize, place.y as usize);
        let [across, down] = (place - place.floor()).to_array().map(catmull_rom);
        let row = |dy| -> Vec3 {
            let texel = |dx| Vec3::from_slice(self.history.clamped(base, (dx, dy)));
            (-1..).zip(across).map(|(dx, weight)| weight * texel(dx)).sum()
        };
        Some((-1..).zip(down).map(|(dy, weight)| weight * row(dy)).sum())
    }

    fn resolve(&self, pixel: (usize, usize)) -> Vec3 {
        let (mut sum, mut squares) = (Vec3::ZERO, Vec3::ZERO);
        // An edge moves with what is in front.
        let (mut least_depth, mut front) = (f32::INFINITY, (0, 0));
        for offset in (-1..=1).flat_map(|dy| (-1..=1).map(move |dx| (dx, dy))) {
            let colour = to_ycocg(Vec3::from_slice(self.colours.clamped(pixel, offset)));
            sum += colour;
            squares += colour * colour;
            let depth = *self.depths.clamped(pixel, offset);
            if depth < least_depth {
                (least_depth, front) = (depth, offset);
            }
        }
        let now = Vec3::from_slice(&self.colours[pixel]);
        let motion = Vec2::from(*self.motions.clamped(pixel, front));
        let Some(earlier) = self.earlier(Vec2::new(pixel.0 as f32, pixel.1 as f32) + motion) else {
            return now;
        };
        let mean = sum * (1.0 / 9.0);
        let spread = (squares * (1.0 / 9.0) - mean * mean).max(Vec3::splat(1e-6)).map(f32::sqrt);
        let away = to_ycocg(earlier) - mean;
        let excess = (away / spread).abs().max_element();
        let clipped = if excess > 1.0 { to_rgb(mean + away * excess.recip()) } else { earlier };
        clipped.lerp(now, NEW_SHARE)
    }
}

#[kernel(block = (32, 8))]
fn temporal_antialiasing(frames: Frames, image: DisjointTiles<Pixel, 32, 8>) {
    for (place, pixel) in image.elements() {
        *pixel = frames.resolve(place).extend(1.0).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 23).isqrt() - 3;
    let (n, sides) = (side * side, (side, side));
    let frame = || {
        trial.upload(trial.draw(n, |rng, i| -> Pixel {
            let shade = 0.3 * (0.05 * (i % side + 2 * (i / side)) as f32).sin().abs();
            rng.array(shade, shade + 0.6)
        }))
    };
    let (colours, history) = (frame()?, frame()?);
    let object = |i: usize| ((i % side / 23 * 3 + i / side / 17 * 5) % 7) as f32;
    let depths = trial.upload(trial.draw(n, |rng, i| 1.0 + object(i) + 0.1 * rng.f32()))?;
    let motions = trial.upload(trial.draw(n, |rng, i| {
        [1.3 * object(i) - 4.0, 2.0 - 0.7 * object(i)].map(|it| it + 0.2 * rng.f32())
    }))?;
    trial.compare(Job {
        shape: Shape::new((side.div_ceil(32), side.div_ceil(8)), (32, 8)),
        output: (n, [f32::NAN; 4]),
        ours: &|device, grid, to| {
            let frames = FramesArgs {
                colours: colours.buffer.shaped(sides)?,
                depths: depths.buffer.shaped(sides)?,
                motions: motions.buffer.shaped(sides)?,
                history: history.buffer.shaped(sides)?,
            };
            temporal_antialiasing::launch(device, grid, frames, to.rows_mut(side)?)
        },
        twin: &[&colours, &depths, &motions, &history, &side, &side],
        expected: &|i| {
            let frames = Frames {
                colours: View2::new(&colours.host, sides),
                depths: View2::new(&depths.host, sides),
                motions: View2::new(&motions.host, sides),
                history: View2::new(&history.host, sides),
            };
            frames.resolve((i % side, i / side)).extend(1.0).into()
        },
        agreement: within(1e-4),
    })
}
