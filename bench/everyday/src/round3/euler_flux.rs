//! A finite-volume step of the Euler equations in `f64`, with limited slopes and the HLLC flux.

use std::array;

use crate::prelude::*;

const GAMMA: f64 = 1.4;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Gas {
    density: f64,
    velocity: f64,
    pressure: f64,
}

fn minmod(a: f64, b: f64) -> f64 {
    if a * b <= 0.0 {
        0.0
    } else if a.abs() < b.abs() {
        a
    } else {
        b
    }
}

impl Gas {
    /// The gas at the face that this cell shares with `ahead`.
    fn at_face(self, behind: Self, ahead: Self) -> Self {
        let limited = |of: fn(Self) -> f64| {
            of(self) + 0.5 * minmod(of(self) - of(behind), of(ahead) - of(self))
        };
        Self {
            density: limited(|it| it.density),
            velocity: limited(|it| it.velocity),
            pressure: limited(|it| it.pressure),
        }
    }

    fn sound_speed(self) -> f64 {
        (GAMMA * self.pressure / self.density).sqrt()
    }

    fn conserved(self) -> [f64; 3] {
        let momentum = self.density * self.velocity;
        [
            self.density,
            momentum,
            self.pressure * (1.0 / (GAMMA - 1.0)) + 0.5 * momentum * self.velocity,
        ]
    }

    fn flux(self) -> [f64; 3] {
        let [_, momentum, energy] = self.conserved();
        [
            momentum,
            momentum * self.velocity + self.pressure,
            (energy + self.pressure) * self.velocity,
        ]
    }

    /// The flux between this side's `wave` and the `contact`.
    fn star_flux(self, wave: f64, contact: f64) -> [f64; 3] {
        let (state, flux) = (self.conserved(), self.flux());
        let swept = self.density * (wave - self.velocity);
        let density = swept / (wave - contact);
        let work = (contact - self.velocity) * (contact + self.pressure / swept);
        let star = [density, density * contact, density * (state[2] / self.density + work)];
        array::from_fn(|k| flux[k] + wave * (star[k] - state[k]))
    }
}

/// The flux through the middle of four cells.
fn hllc(cells: &[Gas]) -> [f64; 3] {
    let (left, right) =
        (cells[1].at_face(cells[0], cells[2]), cells[2].at_face(cells[3], cells[1]));
    let (left_sound, right_sound) = (left.sound_speed(), right.sound_speed());
    let slow = (left.velocity - left_sound).min(right.velocity - right_sound);
    let fast = (left.velocity + left_sound).max(right.velocity + right_sound);
    if slow >= 0.0 {
        return left.flux();
    }
    if fast <= 0.0 {
        return right.flux();
    }
    let (a, b) = (left.density * (slow - left.velocity), right.density * (fast - right.velocity));
    let contact =
        (right.pressure - left.pressure + a * left.velocity - b * right.velocity) / (a - b);
    if contact >= 0.0 { left.star_flux(slow, contact) } else { right.star_flux(fast, contact) }
}

fn advance(cells: &[Gas], ratio: f64, i: usize) -> [f64; 3] {
    let around = &cells[i..i + 5];
    let (state, inflow, outflow) = (around[2].conserved(), hllc(&around[..4]), hllc(&around[1..]));
    array::from_fn(|k| state[k] + ratio * (inflow[k] - outflow[k]))
}

/// There are two more `cells` at each end.
#[kernel(block = 128)]
fn euler_flux(cells: &[Gas], ratio: f64, next: Disjoint<[f64; 3]>) {
    for (i, state) in next {
        *state = advance(cells, ratio, i);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, ratio) = (trial.size(6_000_000), 0.1);
    let cells = trial.upload(trial.draw(n + 4, |rng, i| Gas {
        density: 0.5 + rng.f64(),
        velocity: 2.0 * (i as f64 / 40.0).sin() + 0.5 * rng.f64(),
        pressure: 0.5 + rng.f64(),
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 3]),
        ours: &|device, grid, next| euler_flux::launch(device, grid, &cells.buffer, ratio, next),
        twin: &[&cells, &ratio, &n],
        expected: &|i| advance(&cells, ratio, i),
        agreement: within(1e-12),
    })
}
