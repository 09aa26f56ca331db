//! Turns the multipoles of distant boxes into each box's local expansion in `f64`, which is most of
//! the work of the fast multipole method for vortices in a plane.

use std::ops::{Add, Mul};

use crate::prelude::*;

const TERMS: usize = 12;

/// `k + l` choose `k`.
const BINOMIALS: [[f64; TERMS]; TERMS] = {
    let mut table = [[1.0; TERMS]; TERMS];
    let mut l = 1;
    while l < TERMS {
        let mut k = 1;
        while k < TERMS {
            table[l][k] = table[l - 1][k] + table[l][k - 1];
            k += 1;
        }
        l += 1;
    }
    table
};

#[derive(Clone, Copy, Default, DeviceCopy)]
#[repr(C)]
struct Complex {
    re: f64,
    im: f64,
}

impl Complex {
    fn scale(self, by: f64) -> Self {
        Self { re: self.re * by, im: self.im * by }
    }

    fn recip(self) -> Self {
        Self { re: self.re, im: -self.im }.scale((self.re * self.re + self.im * self.im).recip())
    }
}

impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Mul for Complex {
    type Output = Self;

    fn mul(self, Self { re, im }: Self) -> Self {
        Self { re: self.re * re - self.im * im, im: self.re * im + self.im * re }
    }
}

/// Its field at `z` is the sum of `moments[k] / (z - centre)^(k + 1)`.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Cell {
    centre: Complex,
    moments: [Complex; TERMS],
}

fn local_expansion(centre: Complex, sources: &[u32], cells: &[Cell]) -> [[f64; 2]; TERMS] {
    let mut local = [Complex::default(); TERMS];
    for source in sources.iter().map(|&index| &cells[index as usize]) {
        let inverse = (centre + source.centre.scale(-1.0)).recip();
        let (mut scaled, mut power) = (source.moments, inverse);
        for moment in &mut scaled[1..] {
            *moment = *moment * power;
            power = power * inverse;
        }
        let mut factor = inverse;
        for (term, binomials) in local.iter_mut().zip(&BINOMIALS) {
            let parts = scaled.iter().zip(binomials).map(|(moment, &by)| moment.scale(by));
            *term = *term + factor * parts.fold(Complex::default(), Add::add);
            factor = factor * inverse.scale(-1.0);
        }
    }
    local.map(|term| [term.re, term.im])
}

#[kernel(block = 128)]
fn multipoles(
    cells: &[Cell],
    sources: &[u32],
    starts: &[u32],
    locals: Disjoint<[[f64; 2]; TERMS]>,
) {
    for (i, local) in locals {
        let sources = &sources[starts[i] as usize..starts[i + 1] as usize];
        *local = local_expansion(cells[i].centre, sources, cells);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 18).isqrt();
    let n = side * side;
    let cells = trial.upload(trial.draw(n, |rng, i| Cell {
        centre: Complex { re: (i % side) as f64, im: (i / side) as f64 },
        moments: std::array::from_fn(|k| {
            Complex { re: rng.f64() - 0.5, im: rng.f64() - 0.5 }.scale(0.7_f64.powi(k as i32))
        }),
    }))?;
    // A box takes the children of its parent's neighbours, unless they touch it.
    let lists = trial.draw(n, |_, i| {
        let near = |k: usize| (k & !1).saturating_sub(2)..((k & !1) + 4).min(side);
        near(i / side)
            .flat_map(|y| near(i % side).map(move |x| (x, y)))
            .filter(|&(x, y)| x.abs_diff(i % side) > 1 || y.abs_diff(i / side) > 1)
            .map(|(x, y)| (y * side + x) as u32)
            .collect::<Vec<_>>()
    });
    let (sources, starts) = trial.upload_lists(&lists)?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [[f64::NAN; 2]; TERMS]),
        ours: &|device, grid, to| {
            multipoles::launch(device, grid, &cells.buffer, &sources.buffer, &starts.buffer, to)
        },
        twin: &[&cells, &sources, &starts, &n],
        expected: &|i| local_expansion(cells[i].centre, &lists[i], &cells),
        agreement: within(1e-12),
    })
}
