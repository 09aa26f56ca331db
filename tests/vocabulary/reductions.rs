//! Reductions of integers, for which some processors have one instruction.

use kernite::prelude::*;
use kernite_tests::on_every_warp_size;

/// Each has its own high and low bits, and either sign.
fn number(rank: usize) -> u32 {
    (rank as u32 + 1).wrapping_mul(0x9e37_79b9) & !0x100 | 0x10_0000 >> (rank / 32)
}

/// Each operation that has an instruction, in the hands of `$reduce`.
macro_rules! each_operation {
    ($reduce:expr) => {
        [
            $reduce(u32::wrapping_add),
            $reduce(u32::min),
            $reduce(u32::max),
            $reduce(|a: u32, b: u32| (a as i32).min(b as i32) as u32),
            $reduce(|a: u32, b: u32| (a as i32).max(b as i32) as u32),
            $reduce(|a: u32, b: u32| a & b),
            $reduce(|a: u32, b: u32| a | b),
            $reduce(|a: u32, b: u32| a ^ b),
        ]
    };
}

#[inline(always)]
fn over_warp(combine: impl Fn(u32, u32) -> u32) -> u32 {
    warp::reduce(number(thread::rank()), combine)
}

/// The rounds by hand, of which the third's result and the last shuffle are used too.
#[inline(always)]
fn with_parts(combine: impl Fn(u32, u32) -> u32) -> [u32; 3] {
    let round = |value, mask| combine(value, warp::shuffle_xor(value, mask));
    let eight = round(round(round(number(thread::rank()), 1), 2), 4);
    let half = round(eight, 8);
    let other = warp::shuffle_xor(half, 16);
    [eight, other, combine(half, other)]
}

fn combined(ranks: impl Iterator<Item = usize> + Clone) -> [u32; 8] {
    let reduce = |combine: fn(u32, u32) -> u32| ranks.clone().map(number).reduce(combine).unwrap();
    each_operation!(reduce)
}

#[kernel]
fn in_any_block(results: Disjoint<[u32; 8]>) {
    let own = each_operation!(over_warp);
    results.into_iter().for_each(|(_, place)| *place = own);
}

#[kernel(block = 64)]
fn in_whole_warps(results: Disjoint<[u32; 8]>) {
    let own = each_operation!(over_warp);
    results.into_iter().for_each(|(_, place)| *place = own);
}

#[test]
fn each_operation_in_whole_and_partial_warps() {
    on_every_warp_size(|device| {
        for threads in [64, 83, 5] {
            let (mut results, size) = (device.zeroed(threads)?, device.info().warp_size());
            let warp = |rank: usize| rank / size * size..threads.min((rank / size + 1) * size);
            let expected = Vec::from_iter((0..threads).map(|rank| combined(warp(rank))));
            in_any_block::launch(device, Grid::new(1, threads), &mut results)?;
            assert_eq!(results.to_vec()?, expected);
            if threads == 64 {
                results.fill([0; 8])?;
                in_whole_warps::launch(device, Grid::new(1, threads), &mut results)?;
                assert_eq!(results.to_vec()?, expected);
            }
        }
        Ok(())
    });
    for ptx in crate::sm_90_ptx("::in_whole_warps") {
        assert_eq!(
            ["redux.sync", "shfl.sync.bfly"].map(|it| ptx.matches(it).count()),
            [8, 0],
            "{ptx}"
        );
    }
}

#[test]
fn partial_results_keep_their_values() {
    #[kernel(block = 64)]
    fn by_hand(results: Disjoint<[[u32; 3]; 8]>) {
        let own = each_operation!(with_parts);
        results.into_iter().for_each(|(_, place)| *place = own);
    }

    on_every_warp_size(|device| {
        let mut results = device.zeroed(64)?;
        by_hand::launch(device, Grid::cover(64), &mut results)?;
        for (rank, results) in results.to_vec()?.into_iter().enumerate() {
            let group =
                |rank: usize, len: usize| combined(rank / len * len..(rank / len + 1) * len);
            let parts = [group(rank, 8), group(rank ^ 16, 16), group(rank, 32)];
            assert_eq!(results, std::array::from_fn(|at| parts.map(|part| part[at])));
        }
        Ok(())
    });
}
