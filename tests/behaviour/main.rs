//! What launches, kernels and their parameters do.

mod atomics;
mod bad_input;
mod barriers;
mod buffers;
mod constants;
mod faults;
mod fits;
mod generics;
mod indices;
mod macros;
mod parameters;
mod places;
mod proofs;
mod references;
mod shared_memory;
#[cfg(not(debug_assertions))]
mod speed;
mod verdicts;

#[test]
fn the_checker_accepts_these_kernels() {
    kernite_tests::assert_checker_accepts_other_tests();
}
