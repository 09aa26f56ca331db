//! Warpgroups, pipelines, tensor maps and clusters give the same results on every device.

mod clusters;
mod copies;
mod hazards;
mod misuse;
mod narrow;
mod products;

/// Whole numbers from `-most` to `most`, whose products every type sums exactly.
fn small(len: usize, most: i8) -> Vec<i8> {
    let mut source = fastrand::Rng::with_seed(len as u64);
    Vec::from_iter((0..len).map(|_| source.i8(-most..=most)))
}

#[test]
fn the_checker_accepts_the_other_tests() {
    kernite_tests::assert_checker_accepts_other_tests();
}
