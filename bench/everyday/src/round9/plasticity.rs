//! The stress at each quadrature point of a von Mises solid in `f64`, by radial return.

use std::array::from_fn;

use crate::prelude::*;

/// The three normal components of a symmetric tensor, and then the three others.
type Tensor = [f64; 6];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Hardening {
    Linear { modulus: f64 },
    Saturating { gain: f64, rate: f64 },
    Power { scale: f64, exponent: f64 },
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Material {
    bulk: f64,
    shear: f64,
    strength: f64,
    hardening: Hardening,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Point {
    strain: Tensor,
    plastic: f64,
    material: u32,
}

impl Material {
    /// The yield stress after a plastic strain, and its slope.
    fn limit(&self, plastic: f64) -> (f64, f64) {
        match self.hardening {
            Hardening::Linear { modulus } => (self.strength + modulus * plastic, modulus),
            Hardening::Saturating { gain, rate } => {
                let left = gain * (-rate * plastic).exp();
                (self.strength + gain - left, rate * left)
            }
            Hardening::Power { scale, exponent } => {
                let base = 1.0 + scale * plastic;
                let limit = self.strength * base.powf(exponent);
                (limit, limit * exponent * scale / base)
            }
        }
    }

    /// The further plastic strain that brings an `equivalent` stress back to the limit.
    fn flow(&self, equivalent: f64, plastic: f64) -> f64 {
        let mut flow = 0.0;
        for _ in 0..20 {
            let (limit, slope) = self.limit(plastic + flow);
            let excess = equivalent - 3.0 * self.shear * flow - limit;
            if excess <= 1e-10 * self.strength {
                break;
            }
            flow += excess / (3.0 * self.shear + slope);
        }
        flow
    }
}

/// The stress, and then the new plastic strain.
fn update(materials: &[Material], point: &Point) -> [f64; 7] {
    let material = &materials[point.material as usize];
    let dilation: f64 = point.strain[..3].iter().sum();
    let mut stress = point.strain.map(|it| 2.0 * material.shear * it);
    for normal in &mut stress[..3] {
        *normal -= 2.0 / 3.0 * material.shear * dilation;
    }
    let squares = |part: &[f64]| part.iter().map(|it| it * it).sum::<f64>();
    let equivalent = (1.5 * squares(&stress[..3]) + 3.0 * squares(&stress[3..])).sqrt();
    let flow = material.flow(equivalent, point.plastic);
    let kept = if flow > 0.0 { 1.0 - 3.0 * material.shear * flow / equivalent } else { 1.0 };
    from_fn(|k| match k {
        0..3 => kept * stress[k] + material.bulk * dilation,
        3..6 => kept * stress[k],
        _ => point.plastic + flow,
    })
}

#[kernel(block = 128)]
fn plasticity(materials: &[Material], points: &[Point], states: Disjoint<[f64; 7]>) {
    for (i, state) in states {
        *state = update(materials, &points[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 22);
    let laws = [
        Hardening::Linear { modulus: 2000.0 },
        Hardening::Saturating { gain: 250.0, rate: 40.0 },
        Hardening::Power { scale: 300.0, exponent: 0.22 },
    ];
    let steel = |hardening| Material { bulk: 160e3, shear: 80e3, strength: 300.0, hardening };
    let materials = trial.upload(laws.map(steel).to_vec())?;
    // The eight points of an element share its material.
    let points = trial.upload(trial.draw(n, |rng, i| {
        let size = 0.006 * rng.f64();
        let strain = from_fn(|_| size * (rng.f64() - 0.5));
        Point { strain, plastic: 0.02 * rng.f64(), material: (i / 8 % laws.len()) as u32 }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 7]),
        ours: &|device, grid, to| {
            plasticity::launch(device, grid, &materials.buffer, &points.buffer, to)
        },
        twin: &[&materials, &points, &n],
        expected: &|i| update(&materials, &points[i]),
        agreement: within(1e-6),
    })
}
