//! A kernel as a value.

use std::fmt;
use std::hash::{Hash, Hasher};

use kernite_abi::Descriptor;

use super::args::Kind;
use super::launch_erased;
use super::occupancy::DeviceFunction;
use super::packer::{PackedBytes, Packer};
use super::param::Param;
use crate::image::registry;
use crate::{
    Args, CachePreference, Device, Dim3, Error, ErrorKind, Grid, KernelInfo, Occupancy, Queue,
    Resources, Result, Verdict,
};

/// One instance of a kernel, whatever its signature: `saxpy::kernel()`, `interp::<7, 8>::kernel()`.
///
/// Every kernel that takes no closure and no `impl Trait` has one. For an `unsafe fn`, getting it is
/// unsafe, and vouches for each launch through it.
///
/// ```
/// # use kernite::prelude::*;
/// # let device = Device::cpu();
/// #[kernel]
/// fn double(values: Disjoint<u32>) {
///     for (_, value) in values {
///         *value *= 2;
///     }
/// }
///
/// let (kernel, mut values) = (double::kernel(), device.upload(&[21_u32])?);
/// println!("{:?}", kernel.resources(&device)?);
/// kernel.launch(&device, Grid::cover(1), kernite::args![&mut values])?;
/// assert_eq!(values.to_vec()?, [42]);
/// # Ok::<(), kernite::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Kernel {
    descriptor: &'static Descriptor,
    parameters: &'static [Parameter],
}

/// One parameter of a kernel.
pub struct Parameter {
    name: &'static str,
    kind: Kind,
    /// Its place among the packed arguments.
    offset: usize,
}

/// Describes the parameter `name`, of type `P`.
pub const fn parameter<P: Param>(name: &'static str, offset: usize) -> Parameter {
    Parameter { name, kind: P::KIND, offset }
}

/// The handle of an instance.
///
/// # Safety
///
/// `parameters` must be all of that instance's.
pub const unsafe fn handle(
    descriptor: &'static Descriptor,
    parameters: &'static [Parameter],
) -> Kernel {
    Kernel { descriptor, parameters }
}

impl Kernel {
    /// The kernel's path, with its generic arguments.
    pub fn name(self) -> &'static str {
        (self.descriptor.name)()
    }

    /// The kernel's images and source, or `None` if it was not compiled for GPUs.
    pub fn info(self) -> Option<KernelInfo> {
        registry::find(self.descriptor.id).map(KernelInfo)
    }

    /// Loads the kernel now, which its first launch would otherwise do.
    pub fn load(self, device: &Device) -> Result<()> {
        self.with_function(device, |_| Ok(()))
    }

    /// The registers and memory that the kernel uses on `device`.
    ///
    /// They are those of the entry point that its latest launch there got. Before the first, they
    /// are the proved one's, if it has one. [`verdict`](Self::verdict) tells them for any launch.
    pub fn resources(self, device: &Device) -> Result<Resources> {
        self.with_function(device, |function| Ok(function.resources(function.proved.as_ref().ok())))
    }

    /// Whether this launch would get the proved entry point, and if not, why. Nothing runs.
    pub fn verdict(self, device: &Device, grid: Grid, arguments: Args<'_>) -> Result<Verdict> {
        let packed = self.pack(&mut Packer::new(device), arguments)?;
        device.with_state(|state| {
            let kernel = state.kernels.get(device, self.descriptor)?;
            // SAFETY: each parameter has an argument of its kind.
            unsafe { kernel.judge(device, grid, packed.start()) }
        })
    }

    /// The block size that keeps the most threads running on `device`, and the grid that fills it.
    ///
    /// `shared_bytes` gives the dynamic shared memory of a block of so many threads: `|_| 0` for none.
    pub fn occupancy(
        self,
        device: &Device,
        shared_bytes: impl Fn(usize) -> usize,
    ) -> Result<Occupancy> {
        // A copy, so that the caller's function runs without the device's lock.
        let function = self.with_function(device, |function| Ok(function.fresh_copy()))?;
        device.report(function.occupancy(device, &shared_bytes))
    }

    /// The blocks that [`Grid::resident`] has on `device`, with `shared_bytes` of dynamic shared memory each.
    pub fn resident_blocks(
        self,
        device: &Device,
        threads: impl Into<Dim3>,
        shared_bytes: usize,
    ) -> Result<usize> {
        let threads = threads.into();
        self.with_function(device, |function| {
            function.resident_blocks(device, threads, shared_bytes)
        })
    }

    /// Sets how `device` divides its fast memory for this kernel's launches.
    pub fn prefer_cache(self, device: &Device, preference: CachePreference) -> Result<()> {
        device.with_state(|state| {
            state.kernels.get(device, self.descriptor)?.prefer_cache(device, preference)
        })
    }

    /// Like the kernel's own `launch`, but checks the number and types of `arguments` at run time.
    pub fn launch(
        self,
        queue: &(impl Queue + ?Sized),
        grid: Grid,
        arguments: Args<'_>,
    ) -> Result<()> {
        let mut packer = Packer::new(queue);
        let packed = self.pack(&mut packer, arguments)?;
        // SAFETY: each parameter has an argument of its kind, whose borrow outlasts this call.
        unsafe { launch_erased(&mut packer, grid, self.descriptor, packed.start()) }
    }

    fn pack(self, packer: &mut Packer<'_>, arguments: Args<'_>) -> Result<PackedBytes> {
        packer.queue.device.report(self.check(&arguments))?;
        let packed =
            PackedBytes::new(self.descriptor.argument_bytes, self.descriptor.argument_align);
        for (argument, parameter) in arguments.0.into_iter().zip(self.parameters) {
            packer.tile = parameter.kind.tile;
            (argument.pack)(packer, packed.start().wrapping_add(parameter.offset))?;
        }
        Ok(packed)
    }

    /// Whether the two take the same arguments.
    pub(crate) fn has_signature_of(self, other: Self) -> bool {
        let kinds = |kernel: Self| kernel.parameters.iter().map(|parameter| parameter.kind);
        kinds(self).eq(kinds(other))
    }

    fn check(self, arguments: &Args<'_>) -> Result<()> {
        let mut pairs = self.parameters.iter().zip(&arguments.0);
        let reason = if arguments.0.len() != self.parameters.len() {
            format!("it takes {} arguments, not {}", self.parameters.len(), arguments.0.len())
        } else if let Some((wanted, given)) = pairs.find(|(it, given)| !it.kind.accepts(given.kind))
        {
            format!("`{}` takes `{}`, not `{}`", wanted.name, wanted.kind, given.kind)
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::InvalidArguments, format!("cannot launch `{self:?}`: {reason}")))
    }

    fn with_function<R>(
        self,
        device: &Device,
        read: impl FnOnce(&DeviceFunction) -> Result<R>,
    ) -> Result<R> {
        device.with_state(|state| read(&state.kernels.get(device, self.descriptor)?.function))
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        self.descriptor.id == other.descriptor.id
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.descriptor.id.hash(state);
    }
}

/// Shows the name and what the host passes.
impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters = self.parameters.iter().map(|it| format!("{}: {}", it.name, it.kind));
        write!(f, "{}({})", self.name(), parameters.collect::<Vec<_>>().join(", "))
    }
}
