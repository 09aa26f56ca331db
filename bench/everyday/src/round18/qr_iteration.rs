//! Gauss's rule for each measure in `f64`, by Golub and Welsch's method: implicit QR steps on the
//! tridiagonal matrix of its orthogonal polynomials.

use std::array::from_fn;

use crate::prelude::*;

const POINTS: usize = 12;
const MOST_STEPS: usize = 30 * POINTS;

/// The nodes in order, each with its weight.
type Rule = [[f64; 2]; POINTS];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Tridiagonal {
    diagonal: [f64; POINTS],
    /// Entry `k` joins rows `k` and `k + 1`, so the last is zero.
    beside: [f64; POINTS],
}

impl Tridiagonal {
    fn is_coupled(&self, k: usize) -> bool {
        self.beside[k].abs() > f64::EPSILON * (self.diagonal[k].abs() + self.diagonal[k + 1].abs())
    }

    /// Wilkinson's: of the eigenvalues of the last two rows, the nearer to the last entry.
    fn shift(&self, last: usize) -> f64 {
        let half_gap = 0.5 * (self.diagonal[last - 1] - self.diagonal[last]);
        let coupling = self.beside[last - 1];
        let root = half_gap.hypot(coupling).copysign(half_gap);
        self.diagonal[last] - coupling * coupling / (half_gap + root)
    }

    /// Chases a bulge from row `first` down to row `last`, and rotates `vector` along with them.
    fn step(&mut self, first: usize, last: usize, vector: &mut [f64; POINTS]) {
        let (mut lead, mut bulge) = (self.diagonal[first] - self.shift(last), self.beside[first]);
        for k in first..last {
            let radius = lead.hypot(bulge);
            let (cos, sin) = (lead / radius, bulge / radius);
            if k > first {
                self.beside[k - 1] = radius;
            }
            let mixed =
                sin * (self.diagonal[k + 1] - self.diagonal[k]) + 2.0 * cos * self.beside[k];
            self.diagonal[k] += sin * mixed;
            self.diagonal[k + 1] -= sin * mixed;
            self.beside[k] = cos * mixed - self.beside[k];
            (lead, bulge) = (self.beside[k], sin * self.beside[k + 1]);
            self.beside[k + 1] *= cos;
            let (upper, lower) = (vector[k], vector[k + 1]);
            (vector[k], vector[k + 1]) = (cos * upper + sin * lower, cos * lower - sin * upper);
        }
    }

    fn rule(mut self) -> Rule {
        // The weights need only the first component of each eigenvector.
        let mut components = [0.0; POINTS];
        components[0] = 1.0;
        let mut last = POINTS - 1;
        for _ in 0..MOST_STEPS {
            let Some(coupled) = (0..last).rfind(|&k| self.is_coupled(k)) else { break };
            last = coupled + 1;
            let first = (0..coupled).rfind(|&k| !self.is_coupled(k)).map_or(0, |split| split + 1);
            self.step(first, last, &mut components);
        }
        let mut rule: Rule = from_fn(|k| [self.diagonal[k], components[k].powi(2)]);
        rule.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
        rule
    }
}

#[kernel(block = 128)]
fn qr_iteration(matrices: &[Tridiagonal], rules: Disjoint<Rule>) {
    for (i, rule) in rules {
        *rule = matrices[i].rule();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 18);
    // Meixner's polynomials, whose measure is a negative binomial distribution.
    let matrices = trial.random(n, |rng| {
        let (shape, chance) = (0.5 + 8.0 * rng.f64(), 0.1 + 0.8 * rng.f64());
        let degrees: [f64; POINTS] = from_fn(|k| k as f64);
        let diagonal = degrees.map(|k| (k + (k + shape) * chance) / (1.0 - chance));
        let mut beside =
            degrees.map(|k| ((k + 1.0) * (k + shape) * chance).sqrt() / (1.0 - chance));
        beside[POINTS - 1] = 0.0;
        Tridiagonal { diagonal, beside }
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [[f64::NAN; 2]; POINTS]),
        ours: &|device, grid, to| qr_iteration::launch(device, grid, &matrices.buffer, to),
        twin: &[&matrices, &n],
        expected: &|i| matrices[i].rule(),
        agreement: within(1e-11),
    })
}
