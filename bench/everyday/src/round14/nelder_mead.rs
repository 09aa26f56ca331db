//! Fits a Lorentzian peak to each spectrum by least absolute errors in `f64`, with Nelder and Mead's
//! simplex.

use glam::DVec3;

use crate::prelude::*;

const CHANNELS: usize = 12;
const MOST_STEPS: usize = 100;
const TOLERANCE: f64 = 1e-3;

type Spectrum = [f64; CHANNELS];

#[derive(Clone, Copy)]
struct Vertex {
    point: DVec3,
    cost: f64,
}

fn minimise(cost: impl Fn(DVec3) -> f64, start: DVec3, size: f64) -> Vertex {
    let at = |point| Vertex { point, cost: cost(point) };
    let mut simplex = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(|it| at(start + size * it));
    let mut steps = 0;
    loop {
        simplex.sort_unstable_by(|a, b| a.cost.total_cmp(&b.cost));
        let [best, second, third, worst] = simplex;
        if steps == MOST_STEPS || worst.cost - best.cost < TOLERANCE {
            return best;
        }
        steps += 1;
        let centroid = (best.point + second.point + third.point) * (1.0 / 3.0);
        let beyond = |reach: f64| at(centroid + reach * (centroid - worst.point));
        let reflected = beyond(1.0);
        if reflected.cost < best.cost {
            let expanded = beyond(2.0);
            simplex[3] = if expanded.cost < reflected.cost { expanded } else { reflected };
        } else if reflected.cost < third.cost {
            simplex[3] = reflected;
        } else {
            let contracted = beyond(if reflected.cost < worst.cost { 0.5 } else { -0.5 });
            if contracted.cost < reflected.cost.min(worst.cost) {
                simplex[3] = contracted;
            } else {
                for vertex in &mut simplex[1..] {
                    *vertex = at(vertex.point.midpoint(best.point));
                }
            }
        }
    }
}

fn lorentzian(DVec3 { x: height, y: centre, z: sharpness }: DVec3, channel: usize) -> f64 {
    height / (1.0 + ((channel as f64 - centre) * sharpness).powi(2))
}

/// The peak's three parameters, and the error that is left.
fn fit(spectrum: &Spectrum) -> [f64; 4] {
    let channels = || spectrum.iter().copied().enumerate();
    let (centre, height) = channels().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    let error = |peak| channels().map(|(k, seen)| (lorentzian(peak, k) - seen).abs()).sum();
    let best = minimise(error, DVec3::new(height, centre as f64, 0.5), 0.3);
    best.point.extend(best.cost).into()
}

#[kernel(block = 64)]
fn nelder_mead(spectra: &[Spectrum], peaks: Disjoint<[f64; 4]>) {
    for (i, peak) in peaks {
        *peak = fit(&spectra[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 17);
    let spectra = trial.random(n, |rng| -> Spectrum {
        let peak = DVec3::new(1.0 + 3.0 * rng.f64(), 3.0 + 5.0 * rng.f64(), 0.3 + 0.7 * rng.f64());
        std::array::from_fn(|k| lorentzian(peak, k) + 0.1 * (rng.f64() - 0.5))
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 64),
        output: (n, [f64::NAN; 4]),
        ours: &|device, grid, to| nelder_mead::launch(device, grid, &spectra.buffer, to),
        twin: &[&spectra, &n],
        expected: &|i| fit(&spectra[i]),
        agreement: within(1e-8).but_for(0.002),
    })
}
