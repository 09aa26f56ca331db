//! What a kernel's generated `launch` calls.

use std::any::{TypeId, type_name};

use kernite_abi::{Descriptor, KERNEL_MARKER, MAX_BLOCK_DIM, MAX_BLOCK_THREADS, Options};

use super::registry;
use crate::backend::Launch;
use crate::kernel::mailbox;
use crate::{Device, Error, ErrorKind, Grid, Result};

/// Where a launch can be sent: a [`Device`], or a reference to one.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot be launched on `{Self}`",
    note = "the first argument of `launch` is `&device`, and the second is a `Grid`"
)]
pub trait Queue: sealed::Sealed {}

impl<Q: sealed::Sealed + ?Sized> Queue for Q {}

mod sealed {
    use crate::Device;

    pub trait Sealed {
        fn device(&self) -> &Device;
    }

    impl Sealed for Device {
        fn device(&self) -> &Device {
            self
        }
    }

    impl<Q: Sealed + ?Sized> Sealed for &Q {
        fn device(&self) -> &Device {
            Q::device(self)
        }
    }

    impl<Q: Sealed + ?Sized> Sealed for std::sync::Arc<Q> {
        fn device(&self) -> &Device {
            Q::device(self)
        }
    }
}

/// The device that runs what is sent to `queue`.
pub fn queue_device(queue: &(impl Queue + ?Sized)) -> &Device {
    queue.device()
}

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

/// Describes an instance of `Kernel`. `Unnamed` is the tuple of its `impl Trait` parameters.
pub const fn describe<Kernel: 'static, Unnamed: 'static, Packed, Closures>(
    entry: unsafe fn(&Packed),
    definition: u64,
    options: Options,
) -> Descriptor {
    fn closures<Closures>(_: &Closures) {}

    Descriptor {
        marker: KERNEL_MARKER,
        id: TypeId::of::<(Kernel, Unnamed)>(),
        name: type_name::<Kernel>,
        // SAFETY: a reference is passed as a pointer is, and a launch passes a `Packed`.
        entry: unsafe { std::mem::transmute::<unsafe fn(&Packed), unsafe fn(*const u8)>(entry) },
        fault: mailbox::fault,
        closures: closures::<Closures> as *const (),
        captured_bytes: size_of::<Closures>(),
        argument_bytes: size_of::<Packed>(),
        argument_align: align_of::<Packed>(),
        definition,
        options,
    }
}

/// Launches the instance that `descriptor` describes.
///
/// # Safety
///
/// `arguments` must be that instance's, packed for
/// this queue's device, from borrows that last until this returns.
#[inline]
pub unsafe fn launch<Packed>(
    queue: &(impl Queue + ?Sized),
    grid: Grid,
    descriptor: &'static Descriptor,
    arguments: &Packed,
) -> Result<()> {
    let arguments = std::ptr::from_ref(arguments).cast();
    // SAFETY: the caller's contract is the same.
    unsafe { launch_erased(queue.device(), grid, descriptor, arguments) }
}

/// # Safety
///
/// As for [`launch`].
unsafe fn launch_erased(
    device: &Device,
    grid: Grid,
    descriptor: &'static Descriptor,
    arguments: *const u8,
) -> Result<()> {
    let name = (descriptor.name)();
    let refuse = |kind, reason| Error::new(kind, format!("cannot launch `{name}`: {reason}"));

    // Refused on the CPU too, so that the mistake does not wait for a machine with a GPU.
    let compiled = registry::find(descriptor.id);
    if compiled.is_none() && !registry::has_uncompiled_crate() {
        let reason = "this instance was not compiled; \
                      add `kernite::embed_kernels!();` to the crate that instantiates it";
        return Err(refuse(ErrorKind::NoImage, reason.into()));
    }

    let [x, y, z] = descriptor.options.block;
    let required = (x > 0).then(|| (x, y, z).into());
    let resolved = grid.resolve(required).map_err(|why| refuse(ErrorKind::InvalidLaunch, why))?;
    let Some(shape) = resolved else { return Ok(()) };

    let fixed = compiled.map_or(0, |compiled| compiled.shared_bytes);
    let (dynamic, limit) = (shape.shared_bytes, device.max_shared_bytes());
    if fixed.saturating_add(dynamic) > limit {
        let reason = format!(
            "it needs {fixed} bytes of static and {dynamic} of dynamic shared memory, \
             and {device} gives a block {limit}"
        );
        return Err(refuse(ErrorKind::InvalidLaunch, reason));
    }

    let launch = Launch { name, descriptor, compiled, shape, arguments };
    // SAFETY: the shape is valid, and the caller vouches for the arguments.
    unsafe { device.backend().launch(&launch, &mut device.lock_constants().masters()) }
}
