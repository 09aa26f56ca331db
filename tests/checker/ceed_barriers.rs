//! Takes each barrier out of the real CEED kernels in turn.
//!
//! This crate stands in for `kernite`, with a `block::sync` that can skip each thread's nth call.

extern crate kernite as real;
extern crate self as kernite;

use real::*;

#[allow(dead_code, missing_docs)]
#[path = "../../examples/ceed/src/kernels/mod.rs"]
mod ceed;

use ceed::field::{Gradient, Value};
use ceed::tuned::{self, Layout};
use ceed::untuned::{self, Sizes};

#[derive(Globals)]
struct Barriers {
    /// The number of the one to skip, from 1.
    skipped: u32,
    /// How many each thread has come to.
    reached: Resident<Slot<u32>>,
}

#[real::constant]
static BARRIERS: Barriers = Barriers { skipped: 0, reached: Resident::EMPTY };

mod prelude {
    pub use real::prelude::*;

    pub mod block {
        pub use real::block::*;

        #[inline(always)]
        #[track_caller]
        pub fn sync() {
            let reached = &crate::BARRIERS.reached[real::thread::global_index()];
            reached.set(reached.get() + 1);
            if reached.get() != crate::BARRIERS.skipped {
                real::block::sync();
            }
        }
    }
}

/// Several blocks, the last of them not full.
const ELEMENTS: usize = 19;

/// Checks that `launch` has this many barriers, and races without any one of them.
#[track_caller]
fn assert_each_is_missed(barriers: u32, launch: impl Fn(&Device) -> Result<()>) -> Result<()> {
    let device = Device::checker();
    let mut reached = device.zeroed::<u32>(1024)?;
    BARRIERS.bind(&device, field!(Barriers, reached), &mut reached)?;
    launch(&device)?;
    assert_eq!(reached.to_vec()?[0], barriers);

    for skipped in 1..=barriers {
        reached.zero()?;
        BARRIERS.set_field(&device, field!(Barriers, skipped), &skipped)?;
        let phrases = ["shared memory", "ceed/src/kernels/"];
        kernite_tests::assert_error(launch(&device), ErrorKind::Hazard, &phrases);
    }
    Ok(())
}

const LAYOUT: Layout<3, 3, 4> = Layout { elements: ELEMENTS };

type Slopes = Gradient<f64, 3>;

/// Room for the nodes and the gradients of `LAYOUT`, or of anything smaller.
fn vectors(device: &Device) -> Result<(Buffer<f64>, Buffer<f64>)> {
    Ok((device.zeroed(ELEMENTS * 27)?, device.zeroed(3 * ELEMENTS * 64)?))
}

#[test]
fn the_gradient_needs_each_barrier() -> Result<()> {
    assert_each_is_missed(2, |device| {
        let (u, mut v) = vectors(device)?;
        tuned::grad::<f64, 3, 3, 4>::launch(device, LAYOUT.grid::<f64>(3), LAYOUT, &u, &mut v)
    })
}

#[test]
fn the_collocated_gradient_needs_each_barrier() -> Result<()> {
    assert_each_is_missed(7, |device| {
        let ((u, mut v), grid) = (vectors(device)?, LAYOUT.collocated().grid::<f64>(1));
        tuned::collocated_grad::<f64, 3, 3, 4>::launch(device, grid, LAYOUT, &u, &mut v)
    })
}

#[test]
fn an_operator_with_two_components_needs_each_barrier() -> Result<()> {
    assert_each_is_missed(10, |device| {
        let (indices, data) = (device.zeroed(ELEMENTS * 27)?, device.zeroed(0)?);
        let (u, mut v) = (device.zeroed(2)?, device.zeroed(2)?);
        let function = |fields: [Slopes; 2], []: [f64; 0]| fields.map(|Gradient(du)| Value(du[0]));
        let launch = tuned::apply::<f64, Slopes, Value<f64>, 2, 0, 3, 3, 4>::launch;
        launch(device, LAYOUT.grid::<f64>(3), LAYOUT, function, &indices, &data, &u, &mut v)
    })
}

#[test]
fn the_gradient_with_run_time_sizes_needs_each_barrier() -> Result<()> {
    // One for the matrices, and one for each turn.
    assert_each_is_missed(3, |device| {
        let ((u, mut v), sizes) = (vectors(device)?, Sizes::new(2, 3, ELEMENTS));
        let (grid, matrix) = (sizes.grid::<f64>(true), device.zeroed(6)?);
        let launch = untuned::to_points::<f64, Slopes, 3, 1, 4>::launch;
        launch(device, grid, sizes, &matrix, &matrix, &u, &mut v)
    })
}
