//! A kernel that has atomics runs as an image for the host, and must behave as the native function.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use kernite::prelude::*;
use kernite::{ErrorKind, Result};
use kernite_tests::assert_error;

use crate::{Body, run};

/// Asserts that the checker gives what the CPU device does, and returns that.
fn same_on_both(grid: Grid, body: impl Body) -> Result<Vec<u32>> {
    let [checked, plain] = [Device::checker(), Device::cpu()].map(|it| run(&it, grid, body, true));
    assert_eq!(format!("{checked:?}"), format!("{plain:?}"));
    checked
}

#[test]
fn the_results_are_the_same() -> Result<()> {
    #[constant]
    static SCALES: [f64; 2] = [1.5, 1e-3];

    let cells = same_on_both(Grid::new(1, 64), |cells, counter, _| {
        let (i, total) = (thread::rank(), shared!(Slot<u32>));
        let x = SCALES[i % 2] * i as f64;
        let float = x.sin().mul_add(x.powi(i as i32 % 5), x % 0.7) + x * x + x.floor().cbrt();
        let wide = ((float * 1e25) as i128 / (i as i128 + 3)) as f64;
        let steps: [fn(u64) -> u64; 2] = [u64::swap_bytes, u64::reverse_bits];
        let bits = steps[i % 2](float.to_bits()) ^ wide.to_bits();
        let sum = warp::reduce((bits >> 32 ^ bits) as u32, u32::wrapping_add);
        if i == 0 {
            total.set(sum);
        }
        counter.fetch_add(1, SeqCst);
        block::sync();
        cells[i].set(total.get() ^ bits as u32);
        cells[64 + i].set(counter.load(SeqCst));
    })?;
    assert_eq!(cells[127], 64);
    Ok(())
}

#[test]
fn a_panic_has_its_values() {
    let outcome = same_on_both(Grid::new(1, 40), |cells, counter, _| {
        cells[thread::rank()].set(1);
        assert_ne!(counter.fetch_add(3, SeqCst), 99, "thread {}", thread::rank());
    });
    assert_error(outcome, ErrorKind::Fault, &["thread 33", "left: 99", "host_image.rs"]);
}

#[test]
fn a_panic_under_a_lock_that_cannot_be_restored_has_a_gpus_message() -> Result<()> {
    #[kernel]
    unsafe fn overrun(lock: *mut u32, cells: &[Slot<u32>]) {
        // SAFETY: the launch passes a live buffer.
        let lock = unsafe { AtomicU32::from_ptr(lock) };
        while lock.swap(1, Acquire) == 1 {}
        cells[thread::rank()].set(1);
        lock.store(0, Release);
    }

    let device = Device::checker();
    let (lock, mut cells) = (device.zeroed(1)?, device.zeroed(3)?);
    // SAFETY: nothing else uses the lock.
    let outcome = unsafe { overrun::launch(&device, Grid::new(1, 4), lock.as_ptr(), &mut cells) };
    assert_error(
        outcome,
        ErrorKind::Fault,
        &["thread (3, 0, 0)", "the len is {}", "host_image.rs"],
    );
    Ok(())
}

#[test]
fn deep_recursion_is_a_fault() {
    fn depth(n: u32, step: &AtomicU32) -> u32 {
        if n == 0 { 0 } else { depth(n - 1 - step.load(Relaxed), step).rotate_left(1) ^ n }
    }

    let body = |cells: &[Slot<u32>], step: &AtomicU32, _| cells[0].set(depth(1 << 30, step));
    let outcome = run(&Device::checker(), Grid::new(1, 1), body, true);
    assert_error(outcome, ErrorKind::Fault, &["stack overflow"]);
}

#[test]
fn each_thread_may_spin_on_the_next_in_any_way() -> Result<()> {
    let body = |cells: &[Slot<u32>], turn: &AtomicU32, _| {
        let own = 39 - thread::rank() as u32;
        match own % 3 {
            0 => while turn.load(Acquire) != own {},
            1 => while turn.compare_exchange_weak(own, own, Acquire, Relaxed).is_err() {},
            _ => while turn.fetch_max(0, Acquire) != own {},
        }
        cells[0].set(cells[0].get() + 1);
        turn.store(own + 1, Release);
    };
    assert_eq!(run(&Device::checker(), Grid::new(1, 40), body, true)?[0], 40);
    Ok(())
}
