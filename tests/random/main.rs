//! Random kernels must give the results, and the faults, of the same code on the host.
//!
//! `generator/` writes them. To build one again, set `KERNITE_RANDOM_SEED` to its seed and
//! `KERNITE_RANDOM_COUNT` to 1.

mod host;

use kernite::Result;
use kernite::prelude::*;
use kernite_tests::samples::{integers, words};
use kernite_tests::{fault_of, on_every_device};

const BLOCKS: usize = 2;
const ROUNDS: u32 = 3;
/// Kernels index `table` below this.
const TABLE_LEN: usize = 64;

type Seeds = [u64; 6];
type Results = [u64; 10];
type Launch = fn(Grid, &Buffer<Seeds>, &Buffer<u64>, &mut Buffer<Results>) -> Result<()>;

#[allow(unused, unused_comparisons, clippy::all)]
mod kernels {
    use super::host::{Thread, barrier};
    use super::*;

    fn mix(sum: u64, word: u64) -> u64 {
        (sum.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    fn widen(word: u64) -> u128 {
        (word as i64 as u128).rotate_left(word as u32 & 0x60)
    }

    fn narrow(wide: u128) -> u64 {
        mix((wide >> 64) as u64, wide as u64)
    }

    fn float_bits(x: f64) -> u64 {
        if x.is_nan() { 1 } else { x.to_bits() }
    }

    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

/// Compares a kernel with its twin, whose body is `lines_apart` lines below.
fn compare(threads: usize, lines_apart: u32, launch: Launch, twin: host::Twin) {
    let edges = [integers(8), integers(32), integers(64)].concat();
    let edge_or_any =
        |word| if word % 4 == 0 { edges[word as usize / 4 % edges.len()] as u64 } else { word };
    let numbers = Vec::from_iter(words().map(edge_or_any).take(BLOCKS * threads * 6));
    let seeds: &[Seeds] = numbers.as_chunks().0;

    // With a shorter table, some bounds checks fail.
    let tables = [TABLE_LEN, TABLE_LEN - 2, TABLE_LEN / 2].map(|len| &numbers[..len]);
    let outcomes = tables.map(|table| host::run(twin, seeds, table));
    assert!(outcomes[0].is_ok(), "the generator wrote a kernel that panics: {outcomes:?}");

    on_every_device(|device| {
        let (on_device, mut out) = (device.upload(seeds)?, device.zeroed(seeds.len())?);
        for (table, outcome) in tables.iter().zip(&outcomes) {
            out.zero()?;
            let grid = Grid::new(BLOCKS, threads);
            let launched = launch(grid, &on_device, &device.upload(table)?, &mut out);
            match outcome {
                Ok(expected) => {
                    launched?;
                    for (id, (results, expected)) in out.to_vec()?.iter().zip(expected).enumerate()
                    {
                        assert_eq!(results, expected, "in thread {id}");
                    }
                }
                Err(failures) => {
                    let fault = fault_of(device, launched);
                    let id = fault.block().x * threads + fault.thread().x;
                    let failure = (id, fault.line() + lines_apart);
                    assert!(
                        failures.contains(&failure),
                        "{fault}\n{failure:?} is not in {failures:?}"
                    );
                }
            }
        }
        Ok(())
    });
}
