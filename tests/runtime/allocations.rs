//! The path of a typed launch leaves the heap alone.

use kernite::prelude::*;
use kernite_tests::on_every_gpu;

#[constant]
static STEP: u32 = 1;

#[kernel]
fn advance(from: &[u32], to: Disjoint<u32>) {
    to.into_iter().for_each(|(i, to)| *to += from[i] + *STEP);
}

#[test]
#[ignore = "needs a GPU"]
fn a_launch_allocates_nothing() {
    on_every_gpu(|device| {
        let (stream, from, mut to) =
            (device.new_stream()?, device.upload(&[1])?, device.zeroed(1)?);
        let mut launch =
            || (0..20).try_for_each(|_| advance::launch(&stream, Grid::cover(1), &from, &mut to));
        // The first launches load the kernel, and take the buffers over from the default stream.
        launch()?;
        assert_eq!(allocation_counter::measure(|| launch().unwrap()).count_total, 0);
        assert_eq!(to.to_vec()?, [80]);
        Ok(())
    });
}
