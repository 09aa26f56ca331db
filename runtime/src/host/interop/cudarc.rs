//! Conversions to and from the types of cudarc 0.19, for cuBLAS, NCCL and its other libraries.

use std::marker::PhantomData;
use std::sync::Arc;

pub use cudarc;
use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{self, CudaSlice, CudaStream, DevicePtrMut, SyncOnDrop};

use crate::backend::cuda::{api, cudarc_stream};
use crate::backend::{Placement, Work};
use crate::{Buffer, Device, DevicePtr, DeviceSlice, Error, ErrorKind, Loan, Pod, Result, Stream};

impl Stream {
    /// The same stream, as cudarc's. It fails on a device that is not NVIDIA's, or if it is adopted.
    pub fn to_cudarc(&self) -> Result<Arc<CudaStream>> {
        let vendor = self.device.current()?;
        let handle = self.device.driver().handle(self.id);
        vendor.and_then(|vendor| cudarc_stream(&*vendor, handle)).ok_or_else(|| {
            let message = format!(
                "cudarc needs a stream that Kernite made on an NVIDIA GPU, and this is {self:?}"
            );
            Error::new(ErrorKind::Unsupported, message)
        })
    }
}

impl<T: Pod> Buffer<T> {
    /// Waits for cudarc's work on `slice`, and makes a buffer of its memory, without a copy.
    pub fn from_cudarc(device: &Device, mut slice: CudaSlice<T>) -> Result<Self> {
        let own = device.default_stream().to_cudarc()?;
        let _current = device.current()?;
        if slice.context().cu_ctx() != own.context().cu_ctx() {
            let message = format!("the slice is not in the primary context of {device}");
            return Err(Error::new(ErrorKind::WrongDevice, message));
        }
        let (stream, len) = (slice.stream().clone(), slice.len());
        // This also puts the slice's own stream after its uses on others.
        let start = DevicePtr::from_addr(slice.device_ptr_mut(&stream).0 as usize);
        stream.synchronize().map_err(|error| api::error("cuStreamSynchronize", error.0 as i32))?;
        // SAFETY: the slice owns the memory, its work is done, and any bits are a valid `Pod`.
        unsafe { Self::from_raw_parts(device, start, len, slice) }
    }

    /// Waits for the work on the buffer, and hands its memory to cudarc, without a copy.
    ///
    /// It fails if a graph or a constant still holds the buffer, or another library owns the memory.
    pub fn into_cudarc(self) -> Result<CudaSlice<T>> {
        let device = self.device().clone();
        let (stream, _current) = (device.default_stream().to_cudarc()?, device.current()?);
        let (address, len) = (self.as_ptr().addr() as CUdeviceptr, self.len());
        self.device().connection().wait(Work::Touching(self.access(true)))?;
        let refuse =
            |why| Error::new(ErrorKind::Unsupported, format!("cannot give up the buffer: {why}"));
        let allocation = Arc::into_inner(self.0.allocation);
        let mut allocation = allocation.ok_or_else(|| refuse("a graph or a constant holds it"))?;
        if let Some(owner) = allocation.owner.take() {
            let slice = owner.downcast().map_err(|_| refuse("another library owns its memory"))?;
            return Ok(*slice);
        }
        let address = if allocation.raw.bytes == 0 { 0 } else { address };
        allocation.raw.placement = Placement::Tracked(allocation.raw.address);
        // SAFETY: the driver allocated the memory, which is valid and is no longer Kernite's.
        Ok(unsafe { stream.upgrade_device_ptr(address, len) })
    }
}

/// Lent elements that cudarc's libraries can read. Made by [`Loan::cudarc`].
#[derive(Debug)]
pub struct Lent<'a, T> {
    start: DevicePtr<T>,
    len: usize,
    stream: Arc<CudaStream>,
    loan: PhantomData<&'a ()>,
}

/// Lent elements that cudarc's libraries can write. Made by [`Loan::cudarc_mut`].
#[derive(Debug)]
pub struct LentMut<'a, T>(Lent<'a, T>);

impl<'a> Loan<'a> {
    /// Like [`read`](Self::read), in the form that cudarc's functions take.
    pub fn cudarc<T: Pod>(&self, elements: &'a DeviceSlice<T>) -> Result<Lent<'_, T>> {
        self.wrap(elements.len(), self.read(elements)?)
    }

    /// Like [`write`](Self::write), in the form that cudarc's functions take.
    pub fn cudarc_mut<T: Pod>(&self, elements: &'a mut DeviceSlice<T>) -> Result<LentMut<'_, T>> {
        self.wrap(elements.len(), self.write(elements)?).map(LentMut)
    }

    fn wrap<T>(&self, len: usize, start: DevicePtr<T>) -> Result<Lent<'_, T>> {
        Ok(Lent { start, len, stream: self.stream.to_cudarc()?, loan: PhantomData })
    }
}

impl<T> Lent<'_, T> {
    /// The loan orders work on its own stream only, so on another the host waits before and after.
    fn use_on<'a>(&self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        let address = self.start.addr() as CUdeviceptr;
        if stream.cu_stream() == self.stream.cu_stream() {
            return (address, SyncOnDrop::Record(None));
        }
        stream.context().record_err(self.stream.synchronize());
        (address, SyncOnDrop::sync_stream(stream))
    }
}

macro_rules! readable {
    ($($type:ident $(.$field:tt)?),*) => {$(
        impl<T> driver::DeviceSlice<T> for $type<'_, T> {
            fn len(&self) -> usize {
                self$(.$field)?.len
            }

            fn stream(&self) -> &Arc<CudaStream> {
                &self$(.$field)?.stream
            }
        }

        impl<T> driver::DevicePtr<T> for $type<'_, T> {
            fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
                self$(.$field)?.use_on(stream)
            }
        }
    )*};
}

readable!(Lent, LentMut.0);

impl<T> DevicePtrMut<T> for LentMut<'_, T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.0.use_on(stream)
    }
}
