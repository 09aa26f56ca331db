//! Another library's CUDA context stays current.

use kernite::Result;
use kernite::cudarc_0_19::cudarc::driver::{result, sys};
use kernite::prelude::*;

use crate::common::add;

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_call_leaves_the_threads_context() -> Result<()> {
    drop(Device::cuda(0)?);
    let mut theirs = std::ptr::null_mut();
    // SAFETY: every driver has this function, which cudarc declares only for some versions.
    let status = unsafe {
        let create = sys::culib()
            .get::<unsafe extern "C" fn(*mut sys::CUcontext, u32, i32) -> i32>("cuCtxCreate_v2");
        create.unwrap()(&mut theirs, 0, 0)
    };
    assert_eq!(status, 0);
    let is_kept = || result::ctx::get_current().unwrap() == Some(theirs);
    macro_rules! keeps {
        ($call:expr) => {{
            let value = $call;
            assert!(is_kept(), "after {}", stringify!($call));
            value
        }};
    }

    let device = keeps!(Device::cuda(0)?);
    let (stream, mut values) = (keeps!(device.new_stream()?), keeps!(device.upload(&[1, 2])?));
    keeps!(add::launch(&device, Grid::cover(2), 1, &mut values)?);
    keeps!(add::launch(&stream, Grid::cover(2), 1, &mut values)?);
    let graph = device.capture(|graph| add::launch(graph, Grid::cover(2), 1, &mut values))?;
    keeps!(graph.launch(&stream)?);
    keeps!(stream.record()?.wait()?);
    let own = keeps!(stream.to_cudarc()?).context().cu_ctx();
    assert_eq!(
        keeps!(stream.lend(|_| Result::<_>::Ok(result::ctx::get_current().unwrap()))?),
        Some(own)
    );
    let slice = keeps!(stream.copy_of(&values)?.into_cudarc()?);
    let copy = keeps!(Buffer::from_cudarc(&device, slice)?);
    assert_eq!(keeps!(copy.to_vec()?), [4, 5]);
    keeps!(drop((copy, graph, values, stream, device)));
    Ok(())
}
