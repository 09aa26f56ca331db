//! Random kernels must give, on each GPU, the results and the faults that they give as native code.
//!
//! `generator/` writes `KERNITE_RANDOM_COUNT` of them, from `KERNITE_RANDOM_SEED` on. With
//! `KERNITE_RANDOM_FILE`, the kernels are those of that file, such as one that `shrink` printed.
//!
//! ```text
//! cargo test -p kernite-random-tests -- --include-ignored
//! cargo run -p kernite-random-generator --bin shrink -- SEED --release
//! ```

mod compare;
mod inputs;
mod isolate;
mod launch;
// Each kernel uses a few of its items.
#[allow(dead_code)]
mod support;

use kernite::{Device, DeviceKind};

use self::kernels::CASES;

#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
mod kernels {
    use core::sync::atomic::Ordering::*;
    use core::sync::atomic::*;

    use kernite::prelude::*;

    use crate::inputs::{Inputs, PROBE_LEN, ROW};
    use crate::launch::{Case, launch};
    use crate::support::*;

    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

#[test]
#[ignore = "needs a GPU"]
fn gpus_agree_with_native_code() {
    isolate::check_each(CASES, || {
        let mut gpus = kernite_tests::devices();
        gpus.retain(|device| device.kind() != DeviceKind::Cpu);
        assert!(!gpus.is_empty(), "this test needs a GPU");
        move |case| gpus.iter().try_for_each(|gpu| compare::with_checker(case, gpu))
    });
}

/// This tests the generator: a kernel that races or panics by accident has no right result.
#[test]
fn kernels_have_no_hazard_and_no_panic() {
    let checker = Device::checker();
    for case in CASES {
        if let Err(error) = case.run(&checker, Default::default()) {
            panic!("{}: {error}", case.name);
        }
    }
}
