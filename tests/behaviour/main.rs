//! What launches, kernels and their parameters do.

mod atomics;
mod bad_input;
mod barriers;
mod buffers;
mod constants;
mod faults;
mod generics;
mod indices;
mod macros;
mod places;
mod references;
mod shared_memory;

#[test]
fn the_checker_accepts_these_kernels() {
    kernite_tests::assert_checker_accepts_other_tests(&[
        // Several threads write one value to one cell, which is harmless here but a race.
        "three_roles_matched_twice",
        "dynamic_memory_has_the_launchs_size",
        "dynamic_memory_can_be_nearly_all",
        // Only an atomic's own ordering hands the cells over, which the checker cannot see.
        "the_last_block_sees_what_the_others_released",
    ]);
}
