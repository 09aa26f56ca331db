//! A thread may spin with nothing but `core`'s atomics on any other of its block.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use kernite::prelude::*;
use kernite::{ErrorKind, Result};
use kernite_tests::assert_error;

use crate::run;

/// Has the threads take turns from the last to the first, and notes each one's.
pub fn count_down(cells: &[Slot<u32>], turn: &AtomicU32, _: bool) {
    let own = (block::threads() - 1 - thread::rank()) as u32;
    while turn.load(Acquire) != own {}
    cells[own as usize].set(thread::rank() as u32);
    turn.store(own + 1, Release);
}

#[test]
fn each_thread_may_wait_for_the_next() -> Result<()> {
    for device in [Device::cpu(), Device::checker()] {
        let cells = run(&device, Grid::new(1, 40), count_down, false)?;
        assert_eq!(cells[..40], Vec::from_iter((0..40).rev()));
    }
    Ok(())
}

#[test]
fn two_warps_may_pass_a_value_to_and_fro_in_shared_memory() -> Result<()> {
    let body = |cells: &[Slot<u32>], _: &AtomicU32, _| {
        let (turn, ball) = (shared!(AtomicU32), &cells[block::index().x]);
        turn.store(0, Relaxed);
        block::sync();
        if thread::rank().is_multiple_of(32) {
            for own in (thread::rank() as u32 / 32..20).step_by(2) {
                while turn.load(Acquire) != own {
                    std::hint::spin_loop();
                }
                ball.set(ball.get() * 2 + own % 2);
                turn.store(own + 1, Release);
            }
        }
        block::sync();
    };
    assert_eq!(run(&Device::cpu(), Grid::new(6, 64), body, false)?[..6], [0x55555; 6]);
    Ok(())
}

#[test]
fn a_lock_may_be_held_across_a_wait_by_a_spin_that_counts() -> Result<()> {
    #[kernel(block = 64)]
    fn locked(state: &[AtomicU32], tries: Disjoint<u64>) {
        let [lock, holders, arrived] = [&state[0], &state[1], &state[2]];
        for (i, tries) in tries {
            if i % 16 == 15 {
                arrived.fetch_add(1, Relaxed);
                while lock.compare_exchange_weak(0, 1, Acquire, Relaxed).is_err() {
                    *tries += 1;
                }
                while arrived.load(Relaxed) < 4 {}
                holders.store(holders.load(Relaxed) + 1, Relaxed);
                lock.store(0, Release);
            }
        }
    }

    let device = Device::cpu();
    let (mut state, mut tries) = (device.zeroed(3)?, device.zeroed(64)?);
    locked::launch(&device, Grid::cover(64), &mut state, &mut tries)?;
    assert_eq!(state.to_vec()?, [0, 4, 4]);
    Ok(())
}

#[test]
fn a_thread_may_spin_in_the_middle_of_the_plain_loop() -> Result<()> {
    #[kernel]
    fn visit(flags: &[AtomicU32], visits: Disjoint<u32>) {
        for (i, visits) in visits {
            if i % 64 == 5 {
                while flags[i + 40].load(Relaxed) == 0 {}
            }
            flags[i].store(1, Relaxed);
            *visits += 1;
        }
    }

    let device = Device::cpu();
    let (mut flags, mut visits) = (device.zeroed(1280)?, device.zeroed(1280)?);
    visit::launch(&device, Grid::new(20, 64), &mut flags, &mut visits)?;
    assert_eq!(visits.to_vec()?, [1; 1280]);
    Ok(())
}

#[test]
fn a_panic_ends_the_threads_that_spin() {
    let body = |_: &[Slot<u32>], flag: &AtomicU32, _| {
        assert!(thread::global_index() != 35, "before the store");
        while flag.load(Relaxed) == 0 {}
    };
    let outcome = run(&Device::cpu(), Grid::new(2, 36), body, false);
    assert_error(outcome, ErrorKind::Fault, &["before the store"]);
}
