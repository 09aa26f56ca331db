//! The prices of options under many of Heston's models in `f64`, by Lewis's Fourier integral.

use std::f64::consts::PI;
use std::ops::{Add, Div, Mul, Sub};

use crate::prelude::*;

#[derive(Clone, Copy)]
struct Complex {
    re: f64,
    im: f64,
}

impl Complex {
    const ONE: Self = Self::new(1.0, 0.0);

    const fn new(re: f64, im: f64) -> Self {
        Self { re, im }
    }

    fn norm_squared(self) -> f64 {
        self.re * self.re + self.im * self.im
    }

    /// Accurate only right of the imaginary axis.
    fn sqrt(self) -> Self {
        let re = (0.5 * (self.norm_squared().sqrt() + self.re)).sqrt();
        Self::new(re, 0.5 * self.im / re)
    }

    fn exp(self) -> Self {
        let (sin, cos) = self.im.sin_cos();
        Self::new(cos, sin) * self.re.exp()
    }

    fn ln(self) -> Self {
        Self::new(0.5 * self.norm_squared().ln(), self.im.atan2(self.re))
    }
}

impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

impl Sub for Complex {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.re - other.re, self.im - other.im)
    }
}

impl Mul for Complex {
    type Output = Self;

    fn mul(self, Self { re, im }: Self) -> Self {
        Self::new(self.re * re - self.im * im, self.re * im + self.im * re)
    }
}

impl Mul<f64> for Complex {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self::new(self.re * factor, self.im * factor)
    }
}

impl Div for Complex {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        self * Self::new(other.re, -other.im) * (1.0 / other.norm_squared())
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Model {
    variance: f64,
    mean_variance: f64,
    reversion: f64,
    volatility: f64,
    correlation: f64,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Right {
    Call,
    Put,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Contract {
    forward: f64,
    strike: f64,
    expiry: f64,
    right: Right,
}

impl Model {
    /// The logarithm of the characteristic function at `u - i/2`, in the form that crosses no cut.
    fn exponent(&self, u: f64, expiry: f64) -> Complex {
        let (skew, square) = (self.correlation * self.volatility, self.volatility.powi(2));
        let drift = Complex::new(self.reversion - 0.5 * skew, -skew * u);
        let root = (drift * drift + Complex::new(square * (u * u + 0.25), 0.0)).sqrt();
        let (lower, decay) = (drift - root, (root * -expiry).exp());
        let ratio = lower / (drift + root);
        let rest = Complex::ONE - ratio * decay;
        let now = lower * (Complex::ONE - decay) / rest;
        let later = lower * expiry - (rest / (Complex::ONE - ratio)).ln() * 2.0;
        (now * self.variance + later * (self.reversion * self.mean_variance)) * (1.0 / square)
    }

    /// At expiry, so with no discount. `nodes` has the places and weights of a quadrature.
    fn price(&self, contract: &Contract, nodes: &[[f64; 2]]) -> f64 {
        let &Contract { forward, strike, expiry, right } = contract;
        let moneyness = (forward / strike).ln();
        let integrand = |u: f64| {
            (self.exponent(u, expiry) + Complex::new(0.0, u * moneyness)).exp().re / (u * u + 0.25)
        };
        let integral: f64 = nodes.iter().map(|&[u, weight]| weight * integrand(u)).sum();
        let covered = (forward * strike).sqrt() * integral / PI;
        match right {
            Right::Call => forward - covered,
            Right::Put => strike - covered,
        }
    }
}

#[kernel(block = 128)]
fn heston(models: &[Model], contracts: &[Contract], nodes: &[[f64; 2]], prices: Disjoint<f64>) {
    for (i, price) in prices {
        *price = models[i / contracts.len()].price(&contracts[i % contracts.len()], nodes);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let models = trial.random(trial.size(2048), |rng| Model {
        variance: 0.02 + 0.1 * rng.f64(),
        mean_variance: 0.02 + 0.1 * rng.f64(),
        reversion: 0.5 + 3.0 * rng.f64(),
        volatility: 0.2 + 0.6 * rng.f64(),
        correlation: -0.8 * rng.f64(),
    })?;
    let contracts = trial.random(120, |rng| Contract {
        forward: 100.0 + 5.0 * rng.f64(),
        strike: 80.0 + 40.0 * rng.f64(),
        expiry: 0.25 + 2.0 * rng.f64(),
        right: if rng.bool() { Right::Call } else { Right::Put },
    })?;
    let nodes = trial.upload(trial.draw(48, |_, k| {
        let (spacing, middle) = (0.125, k as f64 + 0.5);
        [0.5 * (spacing * middle).sinh(), 0.5 * spacing * (spacing * middle).cosh()]
    }))?;
    let (count, n) = (contracts.len(), models.len() * contracts.len());
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, f64::NAN),
        ours: &|device, grid, to| {
            heston::launch(device, grid, &models.buffer, &contracts.buffer, &nodes.buffer, to)
        },
        twin: &[&models, &contracts, &count, &nodes, &nodes.len(), &n],
        expected: &|i| models[i / count].price(&contracts[i % count], &nodes),
        agreement: within(1e-9),
    })
}
