//! The loop over threads that is compiled with each kernel, so that LLVM can vectorise it.
//!
//! It takes only threads that own exactly one element of each `Disjoint`, which turns the kernel's
//! own loop over its share into straight code. Its details are for LLVM's sake, and `bench/cpu`
//! shows whether they still work.

use std::cell::Cell;
use std::hint::assert_unchecked;
use std::ops::Range;
use std::ptr;

use super::current::{CURRENT, Mode, is_in_kernel, read_worker};
use super::worker::Surroundings;

/// Runs rows of threads through `entry` until one waits, or the next is not of that kind.
///
/// # Safety
///
/// Only a worker may call this, with the entry and the arguments of its launch.
#[inline(always)]
pub unsafe fn loop_over_threads<Packed>(entry: unsafe fn(&Packed), arguments: &Packed) {
    // No wider store can alias a local of one byte. So in a kernel that calls nothing, the test of
    // this flag folds away, and the loop has a known length.
    let has_waited = Cell::new(false);
    loop {
        let row = next_row(&has_waited);
        if row.is_empty() {
            return;
        }
        has_waited.set(false);
        CURRENT.with(|current| current.mode.set(Mode::Looping));
        let known = surroundings();
        for index in row {
            // No wider than 32 bits, as the widest access in a loop sets the length of its vectors.
            CURRENT.with(|current| current.index.set(index));
            // With debug assertions, each assumption would be a check that slows the thread.
            if !cfg!(debug_assertions) {
                // SAFETY: only a wait lets another row run, and that ends the loop.
                unsafe { assume_unchanged(&known) };
            }
            // SAFETY: the worker hands out each thread once.
            unsafe { entry(arguments) };
            if has_waited.get() {
                return;
            }
        }
    }
}

/// Lets the kernel take its indices from registers, though its atomic stores could alias them.
///
/// # Safety
///
/// This core's worker must still be in the row that `known` is from.
#[inline]
unsafe fn assume_unchanged(known: &Surroundings) {
    // Written out, since the assumptions have no effect if a loop makes them.
    macro_rules! assume {
        ($now:ident: $($field:ident)*) => {$(
            assert_unchecked($now.$field[0] == known.$field[0]);
            assert_unchecked($now.$field[1] == known.$field[1]);
            assert_unchecked($now.$field[2] == known.$field[2]);
        )*};
    }
    // SAFETY: the caller vouches for all of these.
    unsafe {
        assert_unchecked(is_in_kernel());
        assert_unchecked(CURRENT.with(|current| current.mode.get()) == Mode::Looping);
        let now = surroundings();
        assume!(now: row block threads blocks);
    }
}

#[inline]
fn surroundings() -> Surroundings {
    read_worker(|worker| worker.surroundings())
}

fn next_row(has_waited: &Cell<bool>) -> Range<u32> {
    CURRENT.with(|current| current.has_waited.set(has_waited));
    read_worker(|worker| worker.next_row())
}

/// Ends the loop after the calling thread, and returns whether that was in one.
#[inline]
pub fn interrupt() -> bool {
    let flag = CURRENT.with(|current| current.has_waited.get());
    // SAFETY: the worker calls `leave` before anything else runs once the loop is over.
    unsafe { flag.as_ref() }.inspect(|flag| flag.set(true)).inspect(|_| leave()).is_some()
}

/// Forgets a loop that has returned or unwound.
#[inline]
pub fn leave() {
    CURRENT.with(|current| {
        current.has_waited.set(ptr::null());
        current.mode.update(|mode| if mode == Mode::Looping { Mode::Plain } else { mode });
    });
}
