//! Whatever ends a thread on a GPU is an `Err` here too, and the device goes on working.

use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, thread as host_thread};

use kernite::prelude::*;
use kernite::{ErrorKind, Result};
use kernite_tests::{assert_error, fault_of, output_of};

use crate::{Body, run};

/// Recurses for as long as `cell` holds 0, with a frame of `BYTES`.
pub fn descend<const BYTES: usize>(cell: &Slot<u32>, at_each_level: impl Fn() + Copy) -> u32 {
    let mut frame = [0_u8; BYTES];
    at_each_level();
    match cell.get() {
        0 => descend::<BYTES>(cell, at_each_level).rotate_left(1) ^ black_box(&mut frame)[0] as u32,
        value => value,
    }
}

pub fn overflow(cells: &[Slot<u32>], _: &AtomicU32, is_mended: bool) {
    if !is_mended {
        cells[1].set(descend::<4000>(&cells[0], || ()));
    }
}

struct PanicsToo<'a>(&'a [Slot<u32>]);

impl Drop for PanicsToo<'_> {
    fn drop(&mut self) {
        assert!(self.0.is_empty(), "in the destructor");
    }
}

pub fn panic_twice(cells: &[Slot<u32>], _: &AtomicU32, is_mended: bool) {
    if !is_mended {
        let _guard = PanicsToo(cells);
        block::sync();
        assert!(thread::rank() + 1 < block::threads(), "the first panic");
        block::sync();
    }
}

/// Asserts that `body` faults in the block's last thread, and that the device is then as it was.
#[track_caller]
fn assert_stops(grid: Grid, phrase: &str, last_thread: usize, body: impl Body) {
    for device in [Device::cpu(), Device::checker()] {
        for _ in 0..2 {
            let fault = fault_of(&device, run(&device, grid, body, false).map(drop));
            assert!(fault.message().contains(phrase), "{fault}");
            assert_eq!(fault.thread().x, last_thread, "{fault}");
            assert!(!host_thread::panicking());
        }
        run(&device, grid, body, true).unwrap();
    }
}

#[test]
fn endless_recursion_is_a_fault() {
    assert_stops(Grid::new(1, 1), "stack overflow", 0, overflow);
    assert_stops(Grid::new(5, 40), "stack overflow", 39, |cells, _, is_mended| {
        block::sync();
        if thread::rank() == 39 && !is_mended {
            cells[1].set(descend::<1>(&cells[0], || ()));
        }
        block::sync();
    });
}

#[test]
fn a_frame_cannot_jump_over_the_end_of_the_stack() {
    #[kernel(stack = 1000)]
    fn huge(cells: &[Slot<u32>]) {
        // No GPU would take the array, and none is given it.
        if matches!(kernite::target::current(), kernite::target::Target::Cpu) {
            cells[0].set(black_box(&mut [0_u8; 1 << 25])[5].into());
        }
    }

    let device = Device::cpu();
    let outcome =
        device.zeroed(1).and_then(|mut it| huge::launch(&device, Grid::new(1, 1), &mut it));
    assert_error(outcome, ErrorKind::Fault, &["stack overflow"]);
}

#[test]
fn the_stack_may_run_out_in_a_barrier_or_under_the_timer() {
    assert_stops(Grid::new(1, 1), "stack overflow", 0, |cells, counter, is_mended| {
        if !is_mended {
            let at_each_level = || {
                shared!(AtomicU32).store(counter.fetch_add(1, Relaxed), Relaxed);
                block::sync();
            };
            cells[1].set(descend::<500>(&cells[0], at_each_level));
        }
    });
}

#[test]
fn a_panic_at_any_depth_leaves_the_hook_unlocked() {
    #[kernel]
    fn panic_at(depth: u32, cells: &[Slot<u32>]) {
        let left = std::cell::Cell::new(depth);
        let count = || assert!(left.replace(left.get().wrapping_sub(1)) > 0, "at depth {depth}");
        cells[1].set(descend::<1000>(&cells[0], count));
    }

    output_of(&[], || {
        let device = Device::cpu();
        let mut cells = device.zeroed(2).unwrap();
        // The search ends at the depth where the panic itself runs out of stack.
        let depths = Vec::from_iter(0..1 << 14);
        let deepest = depths.partition_point(|&depth| {
            let outcome = panic_at::launch(&device, Grid::new(1, 1), depth, &mut cells);
            fault_of(&device, outcome).message().starts_with("at depth")
        });
        assert!((1000..depths.len()).contains(&deepest) && !host_thread::panicking());
        drop(std::panic::take_hook());
    });
}

#[test]
fn no_destructor_runs_after_a_panic() {
    assert_stops(Grid::new(3, 40), "the first panic", 39, panic_twice);
}

#[test]
fn a_panic_may_show_a_value_that_waits() {
    struct Waits<'a>(&'a Slot<u32>);
    impl fmt::Display for Waits<'_> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            block::sync();
            write!(f, "a cell of {}", self.0.get())
        }
    }

    let body = |cells: &[Slot<u32>], _: &AtomicU32, is_mended: bool| {
        assert!(is_mended, "{}", Waits(&cells[0]));
    };
    assert_stops(Grid::new(1, 2), "a cell of 0", 0, body);
}

#[test]
fn a_launch_may_fail_while_the_host_unwinds() {
    struct Launches<'a>(&'a mut Vec<Result<Vec<u32>>>);
    impl Drop for Launches<'_> {
        fn drop(&mut self) {
            self.0.push(run(&Device::cpu(), Grid::new(1, 2), panic_twice, false));
            self.0.push(run(&Device::cpu(), Grid::new(1, 1), overflow, false));
        }
    }

    let mut outcomes = Vec::new();
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        let _launches = Launches(&mut outcomes);
        std::panic::resume_unwind(Box::new(()));
    }));
    assert_error(outcomes.remove(0), ErrorKind::Fault, &["the first panic"]);
    assert_error(outcomes.remove(0), ErrorKind::Fault, &["stack overflow"]);
}
