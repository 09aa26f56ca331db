//! Takes each barrier out of the real CEED kernels in turn.
//!
//! This crate stands in for `kernite`, with a `block::sync` that can skip one line's calls.

extern crate kernite as real;
extern crate self as kernite;

use real::*;

#[allow(dead_code, missing_docs)]
#[path = "../../examples/ceed/src/kernels.rs"]
mod ceed;

#[real::constant]
static SKIPPED_LINE: [u32; 1] = [0];

mod prelude {
    pub use real::prelude::*;

    pub mod block {
        pub use real::block::*;

        #[inline(always)]
        #[track_caller]
        pub fn sync() {
            if core::panic::Location::caller().line() != crate::SKIPPED_LINE[0] {
                real::block::sync();
            }
        }
    }
}

/// Several blocks, the last of them not full.
const ELEMENTS: usize = 11;

fn run_both<const P: usize, const Q: usize>(device: &Device) -> Result<()> {
    let u = device.filled(ELEMENTS * P.pow(3), 1.0)?;
    let output = || device.zeroed(ELEMENTS * Q.pow(3));
    let (mut dx, mut dy, mut dz) = (output()?, output()?, output()?);
    let grid = |tiles| ceed::Tile::<P, Q>::grid(ELEMENTS, tiles);
    ceed::interp::<P, Q>::launch(device, grid(1), &u, &mut dx)?;
    ceed::grad::<P, Q>::launch(device, grid(3), &u, &mut dx, &mut dy, &mut dz)
}

#[test]
fn every_barrier_is_missed() -> Result<()> {
    let source = Vec::from_iter(include_str!("../../examples/ceed/src/kernels.rs").lines());
    let lines_with = |text| (1..).zip(&source).filter(move |(_, line)| line.contains(text));
    let barriers = Vec::from_iter(lines_with("block::sync()").map(|(number, _)| number));
    assert!(barriers.len() >= 4, "{barriers:?}");

    let device = Device::checker();
    for run in [run_both::<4, 5>, run_both::<7, 8>] {
        for &line in &barriers {
            SKIPPED_LINE.write(&device, &[line])?;
            let kernel = lines_with("pub fn ").take_while(|&(number, _)| number < line).last();
            let name = kernel.unwrap().1.split([' ', '<']).nth(2).unwrap();
            let phrases = [name, "data race", "shared memory", "writes it at"];
            let error = kernite_tests::assert_error(run(&device), ErrorKind::Hazard, &phrases);
            assert_eq!(error.to_string().matches("ceed/src/kernels.rs:").count(), 2, "{error}");
        }
        SKIPPED_LINE.write(&device, &[0])?;
        run(&device)?;
    }
    Ok(())
}
