//! All complex roots of each polynomial in `f64`, by Aberth's iteration until they stop moving.

use std::ops::{Add, Mul, Sub};

use crate::prelude::*;

const DEGREE: usize = 6;
const MOST_SWEEPS: usize = 100;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Complex {
    re: f64,
    im: f64,
}

impl Complex {
    const ZERO: Self = Self { re: 0.0, im: 0.0 };
    const ONE: Self = Self { re: 1.0, im: 0.0 };

    fn norm_squared(self) -> f64 {
        self.re * self.re + self.im * self.im
    }

    fn recip(self) -> Self {
        let scale = self.norm_squared().recip();
        Self { re: self.re * scale, im: -self.im * scale }
    }
}

impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Complex {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl Mul for Complex {
    type Output = Self;

    fn mul(self, Self { re, im }: Self) -> Self {
        Self { re: self.re * re - self.im * im, im: self.re * im + self.im * re }
    }
}

/// The coefficients after a leading one, from the highest power down.
type Monic = [Complex; DEGREE];

/// In the order of their real parts, or `None` if they do not settle.
fn solve(polynomial: &Monic) -> Option<[[f64; 2]; DEGREE]> {
    let mut roots = [Complex::ONE; DEGREE];
    for i in 1..DEGREE {
        roots[i] = roots[i - 1] * Complex { re: 0.4, im: 0.9 };
    }
    for _ in 0..MOST_SWEEPS {
        let mut is_settled = true;
        for i in 0..DEGREE {
            let root = roots[i];
            let (value, slope) =
                polynomial.iter().fold((Complex::ONE, Complex::ZERO), |(value, slope), &next| {
                    (value * root + next, slope * root + value)
                });
            let others = roots.iter().enumerate().filter(|&(j, _)| j != i);
            let push = others.fold(Complex::ZERO, |sum, (_, &other)| sum + (root - other).recip());
            let step = value * (slope - value * push).recip();
            roots[i] = root - step;
            is_settled &= step.norm_squared() < 1e-18;
        }
        if is_settled {
            roots.sort_unstable_by(|a, b| a.re.total_cmp(&b.re));
            return Some(roots.map(|it| [it.re, it.im]));
        }
    }
    None
}

#[kernel(block = 128)]
fn polynomial_roots(polynomials: &[Monic], roots: Disjoint<[[f64; 2]; DEGREE]>) {
    for (i, own) in roots {
        *own = solve(&polynomials[i]).unwrap_or_default();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 20);
    let polynomials = trial.random(n, |rng| {
        let mut polynomial = [Complex::ZERO; DEGREE];
        for k in 0..DEGREE {
            // The real parts stay apart, so that rounding cannot change their order.
            let re = (k as f64 + 0.8 * rng.f64()) / 3.0 - 1.0;
            let (root, mut higher) = (Complex { re, im: 2.0 * rng.f64() - 1.0 }, Complex::ONE);
            for coefficient in &mut polynomial {
                (*coefficient, higher) = (*coefficient - higher * root, *coefficient);
            }
        }
        polynomial
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [[f64::NAN; 2]; DEGREE]),
        ours: &|device, grid, to| polynomial_roots::launch(device, grid, &polynomials.buffer, to),
        twin: &[&polynomials, &n],
        expected: &|i| solve(&polynomials[i]).expect("the roots are simple"),
        agreement: within(1e-8),
    })
}
