//! The last step of a non-uniform FFT: interpolates a periodic spectrum along an MRI scan's spokes.

use std::array::from_fn;

use glam::Vec2;

use crate::prelude::*;

const REACH: usize = 3;
const TAPS: usize = 2 * REACH + 1;
/// This suits a grid that is twice as fine as the image needs.
const SHARPNESS: f32 = 2.3 * TAPS as f32;

/// The taps along one axis.
struct Window {
    centre: usize,
    weights: [f32; TAPS],
}

impl Window {
    /// The weights follow the exponential of a semicircle.
    fn around(place: f32) -> Self {
        let centre = place.round();
        let weights = from_fn(|tap| {
            let distance = (centre - place + (tap as f32 - REACH as f32)) * (2.0 / TAPS as f32);
            let semicircle = (1.0 - distance * distance).max(0.0).sqrt();
            (SHARPNESS * (semicircle - 1.0)).exp()
        });
        Self { centre: centre as usize, weights }
    }

    /// Each has its offset from the centre.
    fn taps(&self) -> impl Iterator<Item = (isize, f32)> {
        (-(REACH as isize)..).zip(self.weights)
    }
}

/// A complex number is its real and its imaginary part.
fn interpolate(spectrum: View2<[f32; 2]>, place: [f32; 2]) -> [f32; 2] {
    let [across, down] = place.map(Window::around);
    let centre = (across.centre, down.centre);
    let row = |dy: isize| -> Vec2 {
        across
            .taps()
            .map(|(dx, weight)| weight * Vec2::from(*spectrum.wrapped(centre, (dx, dy))))
            .sum()
    };
    down.taps().map(|(dy, weight)| weight * row(dy)).sum::<Vec2>().into()
}

#[kernel]
fn nonuniform_fft(spectrum: View2<[f32; 2]>, places: &[[f32; 2]], samples: Disjoint<[f32; 2]>) {
    for (i, sample) in samples {
        *sample = interpolate(spectrum, places[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 22).isqrt();
    let (per_spoke, spokes) = (2 * side, 3 * side / 4);
    let n = spokes * per_spoke;
    let spectrum = trial.random(side * side, |rng| rng.array(-1.0, 1.0))?;
    let places = trial.upload(trial.draw(n, |_, i| {
        let angle = std::f32::consts::PI * (i / per_spoke) as f32 / spokes as f32;
        let along = 2.0 * (i % per_spoke) as f32 / per_spoke as f32 - 1.0;
        ((along * Vec2::from_angle(angle) + 1.0) * (0.5 * (side - 1) as f32)).to_array()
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, [f32::NAN; 2]),
        ours: &|device, grid, to| {
            let spectrum = spectrum.buffer.shaped((side, side))?;
            nonuniform_fft::launch(device, grid, spectrum, &places.buffer, to)
        },
        twin: &[&spectrum, &side, &side, &places, &n],
        expected: &|i| interpolate(View2::new(&spectrum, (side, side)), places[i]),
        agreement: within(3e-5),
    })
}
