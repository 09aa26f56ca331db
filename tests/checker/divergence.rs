//! Barriers, shuffles and ballots that only some threads reach.

use kernite::prelude::*;
use kernite::warp;

use crate::{assert_found, run};

#[test]
fn a_barrier_in_a_branch_is_reported_rather_than_its_race() {
    let phrases = [
        "has a barrier that only some threads reach",
        "thread (0, 0, 0) of block (0, 0, 0) waits at the barrier at +3",
        "thread (16, 0, 0) of block (0, 0, 0) has returned",
    ];
    assert_found(Grid::new(1, 64), &phrases, |cells, _, is_mended| {
        cells[thread::rank()].set(1);
        if is_mended || thread::rank() < 16 {
            block::sync();
        }
        cells[64 + thread::rank()].set(cells[0].get());
    });
}

#[test]
fn two_branches_have_a_barrier_each() {
    let phrases =
        ["waits at the barrier at +3", "(32, 0, 0) of block (0, 0, 0) waits at the barrier at +5"];
    assert_found(Grid::new(1, 64), &phrases, |cells, _, is_mended| {
        if is_mended || thread::rank() < 32 {
            cells[thread::rank()].set(1);
            block::sync();
        } else {
            block::sync();
        }
    });
}

#[test]
fn a_loop_is_longer_for_some_threads() {
    let phrases =
        ["block (1, 0, 0) waits at the barrier at +2", "(36, 0, 0) of block (1, 0, 0) has"];
    assert_found(Grid::new(2, 64), &phrases, |_, _, is_mended| {
        for _ in (thread::global_index()..if is_mended { 256 } else { 228 }).step_by(128) {
            block::sync();
        }
    });
}

#[test]
fn some_lanes_skip_a_shuffle_for_a_barrier() {
    let phrases =
        ["a shuffle that only", "waits at the shuffle at +2", "waits at the barrier at +4"];
    assert_found(Grid::new(1, 64), &phrases, |cells, _, is_mended| {
        if is_mended || thread::rank() < 48 {
            cells[thread::rank()].set(warp::shuffle_down(1, 1));
        }
        block::sync();
    });
}

#[test]
fn a_lane_returns_before_a_ballot() {
    let phrases = ["waits at the ballot at +2", "thread (7, 0, 0) of block (0, 0, 0) has returned"];
    assert_found(Grid::new(1, 40), &phrases, |cells, _, is_mended| {
        if is_mended || thread::rank() != 7 {
            cells[thread::rank()].set(warp::ballot(true).count_ones());
        }
    });
}

#[test]
fn lanes_meet_at_different_warp_calls() {
    let phrases = ["waits at the warp barrier at +2", "waits at the shuffle at +4"];
    assert_found(Grid::new(1, 32), &phrases, |_, _, is_mended| {
        if is_mended || warp::lane() < 16 {
            warp::sync();
        } else {
            warp::shuffle(1_u32, 0);
        }
    });
}

#[test]
fn whole_warps_and_whole_blocks_may_differ() {
    let body = |cells: &[Slot<u32>], _: &AtomicU32, _| {
        if block::index().x == 1 {
            if warp::index() == 1 {
                cells[thread::rank()].set(warp::reduce(1, |a, b| a + b));
            }
            block::sync();
        }
    };
    let cells = run(&Device::checker(), Grid::new(2, 40), body, true).unwrap();
    assert_eq!(cells[31..41], [0, 8, 8, 8, 8, 8, 8, 8, 8, 0]);
}
