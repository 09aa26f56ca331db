//! Runs a kernel's twin as plain host code, in which a barrier is an `await`.

use std::cell::Cell;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use kernite_tests::catch_panic;

use crate::{BLOCKS, ROUNDS, Results, Seeds};

/// What one thread of the twin is given.
pub struct Thread<'a> {
    pub me: usize,
    pub id: usize,
    pub rounds: u32,
    pub seeds: &'a [Seeds],
    pub table: &'a [u64],
    pub tile: &'a [Cell<u64>],
    pub out: &'a [Cell<Results>],
}

pub type Twin = for<'a> fn(Thread<'a>) -> Pin<Box<dyn Future<Output = ()> + 'a>>;

/// A thread that panicked, by its place in the grid, and the line.
pub type Failure = (usize, u32);

/// Lets the block's other threads run.
pub async fn barrier() {
    let mut arrived = false;
    let wait = |_: &mut Context| match std::mem::replace(&mut arrived, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    };
    std::future::poll_fn(wait).await;
}

/// The results, or else each failure that could be the launch's first.
pub fn run(twin: Twin, seeds: &[Seeds], table: &[u64]) -> Result<Vec<Results>, Vec<Failure>> {
    let threads = seeds.len() / BLOCKS;
    let (tile, out) = (&vec![Cell::new(0); threads], vec![Cell::default(); seeds.len()]);
    let failures = Vec::from_iter((0..BLOCKS).flat_map(|block| {
        let start = |me| {
            let id = block * threads + me;
            (id, twin(Thread { me, id, rounds: ROUNDS, seeds, table, tile, out: &out }))
        };
        let (mut running, mut failures) = (Vec::from_iter((0..threads).map(start)), Vec::new());
        // Each round takes every thread to its next barrier.
        while !running.is_empty() && failures.is_empty() {
            running.retain_mut(|(id, thread)| {
                let mut context = Context::from_waker(Waker::noop());
                let polled = catch_panic(|| thread.as_mut().poll(&mut context));
                polled
                    .inspect_err(|panic| failures.push((*id, panic.line)))
                    .is_ok_and(|poll| poll.is_pending())
            });
        }
        failures
    }));
    if failures.is_empty() {
        Ok(out.into_iter().map(Cell::into_inner).collect())
    } else {
        Err(failures)
    }
}
