//! Matches streams of orders in books of a few prices, with a thread for each simulated market.

use crate::prelude::*;

const PRICES: usize = 16;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u8)]
enum Kind {
    Limit,
    /// What does not trade at once is dropped.
    Immediate,
    Cancel,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u8)]
enum Side {
    Buy,
    Sell,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Order {
    kind: Kind,
    side: Side,
    price: u8,
    size: u8,
}

#[derive(Default)]
struct Book {
    bids: [u32; PRICES],
    asks: [u32; PRICES],
    volume: u32,
    turnover: u32,
}

impl Book {
    fn resting(&mut self, side: Side, price: usize) -> &mut u32 {
        match side {
            Side::Buy => &mut self.bids[price],
            Side::Sell => &mut self.asks[price],
        }
    }

    /// Trades with one side at each price in turn, and returns the size that is left.
    fn sweep(&mut self, side: Side, prices: impl Iterator<Item = usize>, mut left: u32) -> u32 {
        for price in prices {
            let resting = self.resting(side, price);
            let traded = left.min(*resting);
            *resting -= traded;
            self.volume += traded;
            self.turnover += traded * price as u32;
            left -= traded;
            if left == 0 {
                break;
            }
        }
        left
    }

    fn take(&mut self, order: &Order) {
        let (price, size) = (usize::from(order.price), u32::from(order.size));
        if let Kind::Cancel = order.kind {
            let resting = self.resting(order.side, price);
            *resting = resting.saturating_sub(size);
            return;
        }
        let left = match order.side {
            Side::Buy => self.sweep(Side::Sell, 0..=price, size),
            Side::Sell => self.sweep(Side::Buy, (price..PRICES).rev(), size),
        };
        if let Kind::Limit = order.kind {
            *self.resting(order.side, price) += left;
        }
    }
}

/// The markets' orders are interleaved.
fn simulate(orders: &[Order], markets: usize, market: usize) -> [u32; 2] {
    let mut book = Book::default();
    for order in orders[market..].iter().step_by(markets) {
        book.take(order);
    }
    [book.volume, book.turnover]
}

#[kernel(block = 128)]
fn order_book(orders: &[Order], markets: usize, totals: Disjoint<[u32; 2]>) {
    for (market, total) in totals {
        *total = simulate(orders, markets, market);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 18);
    let orders = trial.random(n * 96, |rng| {
        let kind = match rng.u8(..10) {
            0..6 => Kind::Limit,
            6 => Kind::Immediate,
            _ => Kind::Cancel,
        };
        let (side, prices) = if rng.bool() { (Side::Buy, 0..11) } else { (Side::Sell, 5..16) };
        Order { kind, side, price: rng.u8(prices), size: rng.u8(1..100) }
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [u32::MAX; 2]),
        ours: &|device, grid, to| order_book::launch(device, grid, &orders.buffer, n, to),
        twin: &[&orders, &orders.len(), &n],
        expected: &|market| simulate(&orders, n, market),
        agreement: EXACT,
    })
}
