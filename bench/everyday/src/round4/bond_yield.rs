//! The yield of each bond in `f64`, by Newton's method with bisection where that leaves its bracket.

use crate::prelude::*;

const MOST_STEPS: usize = 50;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Payment {
    years: f64,
    amount: f64,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Bond {
    price: f64,
    /// Its payments are these of a table that many bonds share.
    first: u32,
    count: u32,
}

/// The present value at a continuous `rate`, and its derivative.
fn discount(payments: &[Payment], rate: f64) -> (f64, f64) {
    payments.iter().fold((0.0, 0.0), |(value, slope), payment| {
        let present = payment.amount * (-rate * payment.years).exp();
        (value + present, slope - payment.years * present)
    })
}

impl Bond {
    fn payments<'a>(&self, table: &'a [Payment]) -> &'a [Payment] {
        &table[self.first as usize..][..self.count as usize]
    }

    fn solve(&self, table: &[Payment]) -> Option<f64> {
        let (mut bracket, mut rate) = (-0.05..0.5, 0.1);
        for _ in 0..MOST_STEPS {
            let (value, slope) = discount(self.payments(table), rate);
            let excess = value - self.price;
            if excess.abs() < 1e-9 {
                return Some(rate);
            }
            if excess > 0.0 {
                bracket.start = rate;
            } else {
                bracket.end = rate;
            }
            let guess = rate - excess / slope;
            rate =
                if bracket.contains(&guess) { guess } else { 0.5 * (bracket.start + bracket.end) };
        }
        None
    }
}

#[kernel(block = 128)]
fn bond_yield(table: &[Payment], bonds: &[Bond], yields: Disjoint<f64>) {
    for (i, result) in yields {
        *result = bonds[i].solve(table).unwrap_or(f64::NAN);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 19);
    let schedules = trial.draw(256, |rng, _| {
        let (count, coupon) = (rng.u32(2..=40), 4.0 * rng.f64());
        Vec::from_iter((1..=count).map(|number| Payment {
            years: f64::from(number) / 2.0,
            amount: coupon + if number == count { 100.0 } else { 0.0 },
        }))
    });
    let (table, starts) = trial.upload_lists(&schedules)?;
    let yields = trial.draw(n, |rng, _| 0.25 * rng.f64().powi(2));
    let bonds = trial.upload(trial.draw(n, |rng, i| {
        let kind = rng.usize(..schedules.len());
        let (price, _) = discount(&schedules[kind], yields[i]);
        Bond { price, first: starts[kind], count: schedules[kind].len() as u32 }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, f64::NAN),
        ours: &|device, grid, to| {
            bond_yield::launch(device, grid, &table.buffer, &bonds.buffer, to)
        },
        twin: &[&table, &bonds, &n],
        expected: &|i| yields[i],
        agreement: within(1e-9),
    })
}
