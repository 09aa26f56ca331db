//! Kernel launches, starting from what a kernel's generated `launch` calls.

pub mod args;
pub mod grid;
pub mod handle;
pub mod loaded;
pub mod occupancy;
pub mod packer;
pub mod param;
pub mod table;
pub mod verdict;

use std::any::{TypeId, type_name};
use std::fmt::Debug;

use kernite_abi::{
    Descriptor, KERNEL_MARKER, MAX_BLOCK_DIM, MAX_BLOCK_THREADS, MAX_CLUSTER_BLOCKS, Options,
};

use self::loaded::State;
use self::packer::{PackedBytes, Packer};
use self::param::{ArgList, ParamList};
use super::graph::capture::Uncaptured;
use super::graph::step::{Operation, Step};
use super::stream::queue::QueueParts;
use crate::backend::Call;
use crate::image::anchor;
use crate::image::declarations::fingerprint;
use crate::kernel::mailbox;
use crate::{Error, ErrorKind, Grid, Queue, Result};

/// Checks the value of `block = …`, at compile time.
#[track_caller]
pub const fn block_shape(x: usize, y: usize, z: usize) -> [usize; 3] {
    assert!(x > 0 && y > 0 && z > 0, "a kernel's `block` needs at least one thread on each axis");
    assert!(
        x.saturating_mul(y).saturating_mul(z) <= MAX_BLOCK_THREADS,
        "a kernel's `block` can have at most 1024 threads"
    );
    assert!(z <= MAX_BLOCK_DIM[2], "a kernel's `block` can have at most 64 threads along z");
    [x, y, z]
}

/// Checks the value of `cluster = …`, at compile time.
#[track_caller]
pub const fn cluster_size(blocks: usize) -> usize {
    assert!(blocks > 0 && blocks <= MAX_CLUSTER_BLOCKS, "a kernel's `cluster` has 1 to 8 blocks");
    blocks
}

/// Describes an instance of `Kernel`. `Unnamed` is the tuple of its `impl Trait` parameters.
///
/// The first of `entries` runs one thread, and the second a loop over threads.
pub const fn describe<
    Kernel: 'static,
    Unnamed: 'static,
    Params: ParamList,
    Packed,
    Closures: 'static,
>(
    entries: [unsafe fn(&Packed); 2],
    definition: u64,
    source: &'static str,
    options: Options,
) -> Descriptor {
    fn closures<Closures>(_: &Closures) {}

    // SAFETY: a reference is passed as a pointer is, and a launch passes a `Packed`.
    let [entry, entry_loop]: [unsafe fn(*const u8); 2] = unsafe { std::mem::transmute(entries) };
    Descriptor {
        marker: KERNEL_MARKER,
        id: TypeId::of::<(Kernel, Unnamed, Closures)>(),
        name: type_name::<Kernel>,
        entry,
        fault: mailbox::fault,
        closures: closures::<Closures> as *const (),
        captured_bytes: size_of::<Closures>(),
        argument_bytes: size_of::<Packed>(),
        argument_align: align_of::<Packed>(),
        signature: fingerprint::<Packed, Params>(Params::SIZES),
        definition,
        source,
        options,
        entry_loop,
        anchor: anchor::of_kernel::<(Kernel, Unnamed)>,
    }
}

/// Launches the instance that `descriptor` describes.
///
/// Kernels with one signature share this code, so rustc has little to check and compile for each.
///
/// # Safety
///
/// `arrange` must make that instance's packed arguments of the list and the closures.
#[inline]
pub unsafe fn launch<Params, List: ArgList<Params>, Closures, Packed>(
    queue: &(impl Queue + ?Sized),
    grid: Grid,
    descriptor: &'static Descriptor,
    (arguments, closures): (List, Closures),
    arrange: fn(List::Packed, Closures) -> Packed,
) -> Result<()> {
    let packer = &mut Packer::new(queue);
    let packed = arrange(arguments.pack_all(packer)?, closures);
    // SAFETY: the arguments are the instance's, and their borrows outlast this call.
    unsafe { launch_erased(packer, grid, descriptor, (&raw const packed).cast()) }
}

/// # Safety
///
/// `arguments` must be the instance's, packed by `packer`, from borrows that last until this returns.
pub(crate) unsafe fn launch_erased(
    packer: &mut Packer<'_>,
    grid: Grid,
    descriptor: &'static Descriptor,
    arguments: *const u8,
) -> Result<()> {
    let QueueParts { device, stream, recorder } = packer.queue;
    device.with_state(|State { kernels, values }| {
        let kernel = kernels.get(device, descriptor)?;
        let Some(shape) = kernel.shape(device, &grid)? else { return Ok(()) };
        if let Some(recorder) = recorder {
            let kept = PackedBytes::new(descriptor.argument_bytes, descriptor.argument_align);
            // SAFETY: both places have the arguments' layout.
            unsafe { kept.start().copy_from_nonoverlapping(arguments, descriptor.argument_bytes) };
            let step = Step::launch(Operation::Rust(descriptor, kept, shape), packer);
            return recorder.add(&[step], &kernel.reach(device, values)?);
        }
        kernel.gather_constants(device, stream, values, &mut packer.accesses)?;
        device.captures().admit(Uncaptured::Launch, &packer.accesses)?;
        // SAFETY: the shape is valid, and the caller vouches for the arguments.
        unsafe {
            let call = Call::Rust(kernel.launch(shape, arguments));
            device.driver().launch(stream, &call, (&packer.accesses, &values.0))
        }
    })
}

/// The error of `specialize!` for run-time `values` of `parameters` that none of `built` equals.
pub fn no_instance(parameters: &str, values: &dyn Debug, built: &[&dyn Debug]) -> Error {
    let built: Vec<_> = built.iter().map(|values| format!("{values:?}")).collect();
    let message = format!(
        "no instance was built for {parameters} = {values:?}; there are {}",
        built.join(", ")
    );
    Error::new(ErrorKind::NoImage, message)
}
