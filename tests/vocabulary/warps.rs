//! Lanes, shuffles and votes.

use kernite::prelude::*;
use kernite_tests::on_every_warp_size;

use crate::assert_ptx_has;

/// Whole warps, a short last warp, one short warp, and a block of three axes.
pub const BLOCKS: [(usize, usize, usize); 4] = [(128, 1, 1), (83, 1, 1), (5, 1, 1), (6, 4, 3)];

/// What `function` gives in each thread of one block, and the size of a warp.
pub fn in_each_thread<T: DeviceCopy + Default>(
    device: &Device,
    threads: (usize, usize, usize),
    function: impl Fn() -> T + Copy + Send + Sync + 'static,
) -> kernite::Result<(Vec<T>, usize)> {
    #[kernel]
    fn each<T: DeviceCopy, F: Fn() -> T>(function: F, results: Disjoint<(T, usize)>) {
        let result = function();
        results.into_iter().for_each(|(_, place)| *place = (result, warp::size()));
    }

    let mut results =
        device.upload(&vec![Default::default(); threads.0 * threads.1 * threads.2])?;
    each::launch(device, Grid::new(1, threads), function, &mut results)?;
    let (results, sizes): (Vec<_>, Vec<_>) = results.to_vec()?.into_iter().unzip();
    assert!(sizes.iter().all(|&size| size == sizes[0]) && [32, 64].contains(&sizes[0]));
    Ok((results, sizes[0]))
}

/// Checks `function` against `expected(lane, ranks)`, where `ranks` are the threads of the warp.
pub fn check_warps<T: DeviceCopy + Default + PartialEq + std::fmt::Debug>(
    function: impl Fn() -> T + Copy + Send + Sync + 'static,
    expected: impl Fn(usize, &[usize]) -> T,
) {
    on_every_warp_size(|device| {
        for threads in BLOCKS {
            let (results, size) = in_each_thread(device, threads, function)?;
            let ranks = Vec::from_iter(0..results.len());
            let expected =
                |rank: usize| expected(rank % size, ranks.chunks(size).nth(rank / size).unwrap());
            assert_eq!(
                results,
                Vec::from_iter(ranks.iter().copied().map(expected)),
                "in {threads:?}"
            );
        }
        Ok(())
    });
}

#[test]
fn a_warp_is_consecutive_threads() {
    check_warps(
        || (warp::lane(), warp::lanes(), warp::index() * warp::size()),
        |lane, ranks| (lane, ranks.len(), ranks[0]),
    );
}

#[test]
fn a_shuffle_moves_values_of_any_size() {
    fn values(rank: usize) -> (u8, [u8; 7], f64, [u32; 3]) {
        (
            rank as u8,
            std::array::from_fn(|n| (rank + n) as u8),
            rank as f64 / 3.0,
            [1, rank as u32, 3],
        )
    }
    check_warps(
        || {
            let ((a, b, c, d), from) = (values(thread::rank()), warp::lanes() - 1 - warp::lane());
            (
                warp::shuffle(a, from),
                warp::shuffle(b, from),
                warp::shuffle(c, from),
                warp::shuffle(d, from),
            )
        },
        |lane, ranks| values(ranks[ranks.len() - 1 - lane]),
    );
    assert_ptx_has("a_shuffle_moves_values", &["shfl.sync.idx.b32"]);
}

#[test]
fn a_shuffle_from_no_lane_keeps_the_value() {
    check_warps(
        || {
            let rank = thread::rank();
            let far = warp::shuffle_down(rank, usize::MAX);
            [
                warp::shuffle_up(rank, 3),
                warp::shuffle_down(rank, 3),
                warp::shuffle_xor(rank, 20),
                far,
            ]
        },
        |lane, ranks| {
            [lane.wrapping_sub(3), lane + 3, lane ^ 20, lane]
                .map(|from| *ranks.get(from).unwrap_or(&ranks[lane]))
        },
    );
}

#[test]
fn votes_count_the_lanes_that_exist() {
    check_warps(
        || {
            let rank = thread::rank();
            (warp::ballot(rank.is_multiple_of(3)), warp::any(rank == 70), warp::all(rank != 4))
        },
        |_, ranks| {
            let bits =
                ranks.iter().rev().fold(0, |bits, rank| bits << 1 | u64::from(rank % 3 == 0));
            (bits, ranks.contains(&70), !ranks.contains(&4))
        },
    );
    assert_ptx_has("votes_count_the_lanes", &["vote.sync.ballot.b32"]);
}

#[test]
fn a_warp_barrier_orders_its_lanes() {
    check_warps(
        || {
            let cells = shared!([Slot<usize>; 128]);
            cells[thread::rank()].set(thread::rank() * 7);
            warp::sync();
            cells[thread::rank() - warp::lane() + (warp::lane() + 1) % warp::lanes()].get()
        },
        |lane, ranks| ranks[(lane + 1) % ranks.len()] * 7,
    );
    assert_ptx_has("a_warp_barrier_orders", &["bar.warp.sync"]);
}

#[test]
fn a_shuffle_between_two_branches_is_not_duplicated() {
    check_warps(
        || {
            let (is_odd, mut value) = (thread::rank() % 2 == 1, thread::rank() as u32);
            if is_odd {
                value *= 3;
            }
            value = warp::shuffle_xor(value, 1);
            if is_odd {
                value += 1000;
            }
            value
        },
        |lane, ranks| {
            let from = *ranks.get(lane ^ 1).unwrap_or(&ranks[lane]) as u32;
            from * (1 + 2 * (from % 2)) + 1000 * (lane as u32 % 2)
        },
    );
    assert_eq!(crate::sm_90_ptx("between_two_branches")[0].matches("shfl.sync").count(), 1);
}

/// NVIDIA's images repeat such a loop's body, and finish with the turns that are left over.
#[test]
fn a_loop_that_shuffles_takes_any_number_of_turns() {
    for turns in 0..10_usize {
        check_warps(
            move || {
                let rank = thread::rank() as u32;
                (0..turns).fold(0_u32, |sum, turn| sum * 3 + warp::shuffle(rank, turn & 1))
            },
            |_, ranks| (0..turns).fold(0, |sum, turn| sum * 3 + ranks[turn & 1] as u32),
        );
    }
}
