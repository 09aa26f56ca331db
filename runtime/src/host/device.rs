//! Choosing and using a device.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::ReentrantMutex;

use super::constant::ConstantGuard;
use super::masters::Masters;
use crate::backend::{Backend, Memory, cpu::Cpu, cuda::Cuda, gpu::Gpu};
use crate::{Buffer, DeviceCopy, Error, ErrorKind, Pod, Result};

/// A GPU or the CPU, with its own buffers, constants and queue of work.
///
/// Work runs in the order in which it was given. A clone is the same device. Opening the same
/// hardware again gives another device, which shares nothing with the first.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    backend: Box<dyn Backend>,
    masters: ReentrantMutex<RefCell<Masters>>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.masters.get_mut().get_mut().release(self.backend.memory());
    }
}

/// The kind of hardware behind a [`Device`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// The host's cores, which run a kernel as the native function that it is.
    Cpu,
    /// An NVIDIA GPU.
    Cuda,
}

impl Device {
    /// Opens the first GPU, or the CPU if there is none.
    ///
    /// The variable `KERNITE_DEVICE`, in the form that [`open`](Self::open) takes, makes the
    /// choice instead. If that device is absent, this fails.
    pub fn best() -> Result<Self> {
        let choice = std::env::var_os("KERNITE_DEVICE").unwrap_or_default();
        let choice = choice.to_string_lossy();
        if !choice.trim().is_empty() {
            Self::open(&choice).map_err(|error| {
                Error::new(error.kind(), format!("KERNITE_DEVICE is `{choice}`: {error}"))
            })
        } else if Cuda::count().is_ok_and(|count| count > 0) {
            Self::cuda(0)
        } else {
            Ok(Self::cpu())
        }
    }

    /// Opens every device of the machine: the GPUs, and then the CPU.
    pub fn all() -> Result<Vec<Self>> {
        let gpus = (0..Cuda::count().unwrap_or(0)).map(Self::cuda);
        gpus.chain([Ok(Self::cpu())]).collect()
    }

    /// Opens the device `cpu`, `cuda[:N]` or `hip[:N]`. Case and blanks do not matter.
    pub fn open(name: &str) -> Result<Self> {
        let lowered = name.to_lowercase();
        let (kind, ordinal) = lowered.split_once(':').unwrap_or((&lowered, "0"));
        match (kind.trim(), ordinal.trim().parse()) {
            ("cpu", Ok(0)) => Ok(Self::cpu()),
            ("cuda", Ok(ordinal)) => Self::cuda(ordinal),
            ("hip", Ok(_)) => Err(Error::new(
                ErrorKind::NoDevice,
                "Kernite builds images for AMD GPUs, but its runtime cannot load them yet",
            )),
            _ => Err(Error::new(
                ErrorKind::NoDevice,
                format!("unknown device `{name}`; expected `cpu`, `cuda[:N]` or `hip[:N]`"),
            )),
        }
    }

    /// Opens the CPU.
    pub fn cpu() -> Self {
        Self::new(Cpu::new())
    }

    /// Opens the NVIDIA GPU that the driver numbers `ordinal`.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Ok(Self::new(Gpu::new(Cuda::open(ordinal)?)?))
    }

    fn new(backend: impl Backend + 'static) -> Self {
        Self(Arc::new(Shared { backend: Box::new(backend), masters: ReentrantMutex::default() }))
    }

    /// The hardware's name, such as `NVIDIA H100 80GB HBM3`.
    pub fn name(&self) -> &str {
        &self.backend().properties().name
    }

    /// The kind of hardware.
    pub fn kind(&self) -> DeviceKind {
        self.backend().properties().kind
    }

    /// The most shared memory that a block can have, static and dynamic together.
    pub fn max_shared_bytes(&self) -> usize {
        self.backend().properties().max_shared_bytes
    }

    /// Makes a buffer that holds a copy of `values`.
    pub fn upload<T: DeviceCopy>(&self, values: &[T]) -> Result<Buffer<T>> {
        // SAFETY: the next line writes every element.
        let mut buffer = unsafe { Buffer::allocate(self, values.len())? };
        buffer.write(values)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` zeros.
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: any bits are a valid `Pod`.
        let mut buffer = unsafe { Buffer::allocate(self, len)? };
        buffer.zero()?;
        Ok(buffer)
    }

    /// Waits for all work, and returns the first fault that no earlier call has returned.
    pub fn wait(&self) -> Result<()> {
        self.backend().wait()
    }

    /// Calls `work`, waits for what it launched, and returns how long the device took over it.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let mut work = Some(work);
        let elapsed = self.backend().time(&mut || work.take().map_or(Ok(()), |work| work()))?;
        self.wait()?;
        Ok(elapsed)
    }

    /// Keeps other host threads from writing constants, or launching, until the guard is dropped.
    ///
    /// Hold it from a [write](crate::Constant::write) to the launch that depends on it.
    pub fn lock_constants(&self) -> ConstantGuard<'_> {
        ConstantGuard(self.0.masters.lock())
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    pub(crate) fn memory(&self) -> &dyn Memory {
        self.backend().memory()
    }

    /// Refuses memory of another device.
    pub(crate) fn check_owns(&self, owner: &Self) -> Result<()> {
        if self == owner {
            return Ok(());
        }
        let advice = if self.name() == owner.name() {
            "opening a device again gives a new one, so clone the first instead"
        } else {
            "upload its contents to this one"
        };
        Err(Error::new(
            ErrorKind::WrongDevice,
            format!("a buffer of another device ({owner}) was used on {self}; {advice}"),
        ))
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
