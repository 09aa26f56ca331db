//! A planet's gravitational potential at each place in `f64`, as a sum of spherical harmonics.

use crate::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Place {
    latitude: f64,
    longitude: f64,
    /// In radii of the planet.
    distance: f64,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Term {
    cosine: f64,
    sine: f64,
    /// The weights of this Legendre function and the last in that of the next degree.
    recurrence: [f64; 2],
}

/// The terms are sorted by order and then by degree. `diagonals` lead from one order to the next.
fn potential(mut terms: &[Term], diagonals: &[f64], place: &Place) -> f64 {
    let (height, breadth) = place.latitude.sin_cos();
    let (turn_sine, turn_cosine) = place.longitude.sin_cos();
    let ratio = place.distance.recip();
    let (mut sectoral, mut cosine, mut sine, mut total) = (ratio, 1.0, 0.0, 0.0);
    for (order, diagonal) in diagonals.iter().enumerate() {
        let (own, rest) = terms.split_at(diagonals.len() - order);
        let (mut last, mut legendre, mut even, mut odd) = (0.0, sectoral, 0.0, 0.0);
        for term in own {
            even += term.cosine * legendre;
            odd += term.sine * legendre;
            let [a, b] = term.recurrence;
            (last, legendre) = (legendre, height * ratio * a * legendre - ratio * ratio * b * last);
        }
        total += even * cosine + odd * sine;
        (cosine, sine) =
            (cosine * turn_cosine - sine * turn_sine, sine * turn_cosine + cosine * turn_sine);
        sectoral *= breadth * ratio * diagonal;
        terms = rest;
    }
    total
}

#[kernel(block = 256)]
fn geopotential(terms: &[Term], diagonals: &[f64], places: &[Place], potentials: Disjoint<f64>) {
    for (i, own) in potentials {
        *own = potential(terms, diagonals, &places[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, orders, mut rng) = (trial.size(1 << 20), 41, trial.rng());
    let mut terms = Vec::new();
    for order in 0..orders {
        for degree in order..orders {
            let (m, next) = (order as f64, degree as f64 + 1.0);
            let scale = (2.0 * next + 1.0) / (next * next - m * m);
            let squares = [2.0 * next - 1.0, ((next - 1.0).powi(2) - m * m) / (2.0 * next - 3.0)];
            let [cosine, sine] = [(); 2].map(|()| (rng.f64() - 0.5) / next);
            terms.push(Term { cosine, sine, recurrence: squares.map(|it| (scale * it).sqrt()) });
        }
    }
    let terms = trial.upload(terms)?;
    let diagonals = trial.upload(trial.draw(orders, |_, order| match order {
        0 => 3_f64.sqrt(),
        _ => ((2 * order + 3) as f64 / (2 * order + 2) as f64).sqrt(),
    }))?;
    let places = trial.random(n, |rng| Place {
        latitude: (2.0 * rng.f64() - 1.0).asin(),
        longitude: (360.0 * rng.f64() - 180.0).to_radians(),
        distance: 1.0 + 0.1 * rng.f64(),
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, f64::NAN),
        ours: &|device, grid, to| {
            geopotential::launch(device, grid, &terms.buffer, &diagonals.buffer, &places.buffer, to)
        },
        twin: &[&terms, &diagonals, &orders, &places, &n],
        expected: &|i| potential(&terms, &diagonals, &places[i]),
        agreement: within(1e-10),
    })
}
