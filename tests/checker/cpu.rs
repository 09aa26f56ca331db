//! The CPU device's names, and its switches between a plain loop and fibers.

mod escapes;
mod program;
mod spins;
mod stops;

use std::sync::atomic::Ordering::Relaxed;

use kernite::prelude::*;
use kernite::{CpuOptions, Dim3, ErrorKind, Result, warp};
use kernite_tests::{assert_error, fault_of, output_of};

use crate::run;

#[test]
fn each_variant_opens_by_name_and_in_code() -> Result<()> {
    let options = CpuOptions::default();
    for (name, id, options, warp_size, is_checker) in [
        ("cpu:warp32", "cpu", options, 32, false),
        (" CPU : Warp 64 ", "cpu:warp64", options.warp64(), 64, false),
        ("Check\n", "check", options.checked(), 32, true),
        ("checker:warp64", "check:warp64", options.checked().warp64(), 64, true),
    ] {
        let info = Device::open(name)?.info().clone();
        assert_eq!((&*info.id(), info.warp_size(), info.is_checker()), (id, warp_size, is_checker));
        assert_eq!(&info, Device::cpu_with(options).info());
    }
    for name in ["cpu:warp16", "check:1"] {
        assert_error(Device::open(name), ErrorKind::NoDevice, &[name, "check[:warp64]"]);
    }
    Ok(())
}

#[test]
fn the_variable_chooses_the_checker() {
    let describe = || print!("{}", Device::best().unwrap().info());
    assert_eq!(output_of(&[("KERNITE_DEVICE", "check")], describe), "check: CPU (checker)");
}

/// Notes in each element its owner, and counts its visits. Threads from `waits_from` on synchronise.
#[kernel]
fn visit(short: Disjoint<[usize; 2]>, long: Disjoint<[usize; 2]>, waits_from: usize) {
    if thread::global_index() >= waits_from {
        block::sync();
    }
    for (_, [owner, visits]) in short.into_iter().chain(long) {
        (*owner, *visits) = (thread::global_index(), *visits + 1);
    }
}

#[test]
fn each_element_has_its_one_visit_wherever_the_loop_ends() -> Result<()> {
    let (device, grid, threads) = (Device::cpu(), Grid::new((5, 2, 2), (6, 3, 2)), 720);
    for lens in [[720, 720], [0, 720], [500, 701], [700, 1000], [1439, 1440], [2000, 2001]] {
        for waits_from in [0, 1, 36, 100, 719, threads] {
            let (mut short, mut long) = (device.zeroed(lens[0])?, device.zeroed(lens[1])?);
            visit::launch(&device, grid, &mut short, &mut long, waits_from)?;
            for buffer in [short, long] {
                let expected = Vec::from_iter((0..buffer.len()).map(|i| [i % threads, 1]));
                assert_eq!(buffer.to_vec()?, expected, "for {lens:?}, from {waits_from}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_panic_inside_the_loop_names_its_thread() -> Result<()> {
    #[kernel]
    fn copy(from: &[f32], to: Disjoint<f32>) {
        to.into_iter().for_each(|(i, to)| *to = from[i]);
    }

    let device = Device::cpu();
    let (from, mut to) = (device.zeroed(1000)?, device.zeroed(1024)?);
    let fault = fault_of(&device, copy::launch(&device, Grid::new(4, (128, 2)), &from, &mut to));
    assert_eq!((fault.block().x, fault.thread()), (3, Dim3 { x: 104, y: 1, z: 0 }));
    Ok(())
}

#[test]
fn a_panic_ends_the_threads_that_wait_for_its_result() {
    let body = |cells: &[Slot<u32>], _: &AtomicU32, _| {
        while cells[0].get() == 0 {
            block::sync();
            assert!(thread::rank() != 3, "before the write");
        }
    };
    let outcome = run(&Device::cpu(), Grid::new(3, 64), body, false);
    assert_error(outcome, ErrorKind::Fault, &["before the write"]);
}

#[test]
fn a_lane_that_has_ended_does_not_vote() -> Result<()> {
    let body = |cells: &[Slot<u32>], _: &AtomicU32, _| {
        if thread::rank() != 3 {
            cells[thread::rank()].set(warp::ballot(true).count_ones());
        }
    };
    for (name, first) in [("cpu", 31), ("cpu:warp64", 63)] {
        let cells = run(&Device::open(name)?, Grid::new(1, (10, 7)), body, false)?;
        assert_eq!([cells[0], cells[69]], [first, 6]);
    }
    Ok(())
}

#[test]
fn a_warp_may_spin_on_a_later_warp_and_a_block_on_an_earlier_block() -> Result<()> {
    let body = |cells: &[Slot<u32>], turn: &AtomicU32, _| {
        let own = 2 * block::index().x + 1 - warp::index();
        while !warp::all(turn.load(Relaxed) as usize == own) {}
        if warp::lane() == 0 {
            cells[own].set(turn.fetch_add(1, Relaxed));
        }
    };
    for device in [Device::cpu(), Device::checker()] {
        assert_eq!(run(&device, Grid::new(8, 64), body, false)?[..16], Vec::from_iter(0..16));
    }
    Ok(())
}

/// The later blocks could hold every stack that the process may have before the first asks.
#[test]
fn blocks_that_spin_on_a_slow_one_leave_it_its_stacks() {
    const BLOCKS: u32 = 20;
    output_of(&[("RAYON_NUM_THREADS", "20")], || {
        let body = |cells: &[Slot<u32>], started: &AtomicU32, _| {
            if thread::global_index() == 0 {
                (0..10_000_000).for_each(|_| _ = started.load(Relaxed));
            }
            block::sync();
            if thread::rank() == 0 {
                while block::index().x > 0 && started.load(Relaxed) == 0 {}
                cells[block::index().x].set(started.fetch_add(1, Relaxed));
            }
        };
        let cells = run(&Device::cpu(), Grid::new(BLOCKS as usize, 1024), body, false).unwrap();
        assert_eq!(cells[..BLOCKS as usize].iter().sum::<u32>(), (0..BLOCKS).sum());
    });
}
