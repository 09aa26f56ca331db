//! Godunov's flux through each face of a tube of gas in `f64`, by solving Riemann's problem exactly.

use crate::prelude::*;

const MOST_STEPS: usize = 20;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Gas {
    density: f64,
    velocity: f64,
    pressure: f64,
}

impl Gas {
    fn sound(&self, gamma: f64) -> f64 {
        (gamma * self.pressure / self.density).sqrt()
    }

    fn mirrored(self) -> Self {
        Self { velocity: -self.velocity, ..self }
    }

    /// The jump of velocity over the wave that brings the gas to `pressure`, and its derivative.
    fn jump(&self, gamma: f64, pressure: f64) -> (f64, f64) {
        if pressure > self.pressure {
            let shifted = pressure + (gamma - 1.0) / (gamma + 1.0) * self.pressure;
            let root = (2.0 / ((gamma + 1.0) * self.density * shifted)).sqrt();
            let rise = pressure - self.pressure;
            (rise * root, root * (1.0 - 0.5 * rise / shifted))
        } else {
            let (ratio, sound) = (pressure / self.pressure, self.sound(gamma));
            let power = ratio.powf((gamma - 1.0) / (2.0 * gamma));
            (2.0 / (gamma - 1.0) * sound * (power - 1.0), power / (ratio * self.density * sound))
        }
    }

    /// The gas on the face, if this lies to its left and the contact moves right at `velocity`.
    fn on_face(self, gamma: f64, velocity: f64, pressure: f64) -> Self {
        let (ratio, sound) = (pressure / self.pressure, self.sound(gamma));
        if ratio > 1.0 {
            let mach = (((gamma + 1.0) * ratio + gamma - 1.0) / (2.0 * gamma)).sqrt();
            if self.velocity >= sound * mach {
                return self;
            }
            let limit = (gamma - 1.0) / (gamma + 1.0);
            let density = self.density * (ratio + limit) / (limit * ratio + 1.0);
            return Self { density, velocity, pressure };
        }
        if self.velocity >= sound {
            return self;
        }
        let star = Self { density: self.density * ratio.powf(1.0 / gamma), velocity, pressure };
        if velocity <= star.sound(gamma) {
            return star;
        }
        let sonic = (2.0 * sound + (gamma - 1.0) * self.velocity) / (gamma + 1.0);
        let density = self.density * (sonic / sound).powf(2.0 / (gamma - 1.0));
        Self { density, velocity: sonic, pressure: density * sonic * sonic / gamma }
    }
}

fn flux(gamma: f64, left: Gas, right: Gas) -> [f64; 3] {
    let (mut pressure, mut velocity) = (0.5 * (left.pressure + right.pressure), 0.0);
    for _ in 0..MOST_STEPS {
        let (left_jump, left_slope) = left.jump(gamma, pressure);
        let (right_jump, right_slope) = right.jump(gamma, pressure);
        let gap = left_jump + right_jump + right.velocity - left.velocity;
        let step = gap / (left_slope + right_slope);
        velocity = left.velocity - left_jump + left_slope * step;
        pressure = (pressure - step).max(0.1 * pressure);
        if step.abs() < 1e-7 * pressure {
            break;
        }
    }
    let upwind = if velocity >= 0.0 { left } else { right.mirrored() };
    let gas = upwind.on_face(gamma, velocity.abs(), pressure);
    let Gas { density, velocity, pressure } = if velocity >= 0.0 { gas } else { gas.mirrored() };
    let enthalpy = gamma / (gamma - 1.0) * pressure + 0.5 * density * velocity * velocity;
    [density * velocity, density * velocity * velocity + pressure, enthalpy * velocity]
}

#[kernel(block = 128)]
fn exact_riemann(cells: &[Gas], gamma: f64, fluxes: Disjoint<[f64; 3]>) {
    for (i, own) in fluxes {
        *own = flux(gamma, cells[i], cells[i + 1]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, gamma) = (trial.size(1 << 21), 1.4);
    // The gas is too slow to open a vacuum.
    let cells = trial.random(n + 1, |rng| Gas {
        density: 0.2 + 1.8 * rng.f64(),
        velocity: 2.0 * rng.f64() - 1.0,
        pressure: 0.2 + 2.8 * rng.f64(),
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 3]),
        ours: &|device, grid, to| exact_riemann::launch(device, grid, &cells.buffer, gamma, to),
        twin: &[&cells, &gamma, &n],
        expected: &|i| flux(gamma, cells[i], cells[i + 1]),
        agreement: within(1e-10),
    })
}
