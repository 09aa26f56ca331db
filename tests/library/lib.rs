//! A library of kernels and helpers, for the tests that cross crates.

pub mod barriers;

use kernite::prelude::*;

/// The factors of [`scale()`].
#[constant]
pub static FACTORS: [u32; 2] = [2, 3];

/// Multiplies the even and the odd elements by [`FACTORS`].
#[kernel]
pub fn scale(values: Disjoint<u32>) {
    for (i, value) in values {
        *value *= FACTORS[i % 2];
    }
}

/// Sets each element to `value`.
#[kernel]
pub fn fill<T: DeviceCopy>(value: T, out: Disjoint<T>) {
    for (_, out) in out {
        *out = value;
    }
}

/// Launches the instance of [`fill()`] that this crate compiles.
pub fn fill_with_bytes(value: u8, out: &mut DeviceSlice<u8>) -> kernite::Result<()> {
    fill::launch(&out.device().clone(), Grid::cover(out.len()), value, out)
}

/// A static that other crates read.
pub static PRIMES: [u32; 8] = [2, 3, 5, 7, 11, 13, 17, 19];

/// A static that refers to others.
pub static NAMED_TABLES: [(&str, &[u32]); 2] = [("primes", &PRIMES), ("squares", &[0, 1, 4, 9])];

/// The steps that take `n` to 1. Its body is not in its callers' bitcode.
#[inline(never)]
pub fn collatz_steps(mut n: u64) -> u32 {
    let mut steps = 0;
    while n > 1 {
        n = collatz_step(n);
        steps += 1;
    }
    steps
}

#[inline(never)]
fn collatz_step(n: u64) -> u64 {
    if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 }
}

/// The `n`th prime. It panics past the eighth.
#[inline(never)]
pub fn prime(n: usize) -> u32 {
    PRIMES[n]
}

/// Returns one of this crate's private types, whose vtable no other crate has.
#[inline(never)]
pub fn rounding(up: bool) -> &'static dyn Fn(f32) -> f32 {
    if up { &|x: f32| x.ceil() } else { &|x: f32| x.floor() }
}

/// Waits until `turn` is `own`, and acquires it. Its body is not in its callers' bitcode.
#[inline(never)]
pub fn await_turn(turn: &AtomicU32, own: u32) {
    while turn.load(Ordering::Acquire) != own {}
}
