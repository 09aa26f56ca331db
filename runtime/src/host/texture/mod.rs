//! Textures: making and filling them.

mod param;

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::with_exposed_provenance;
use std::sync::Arc;

use super::graph::capture::Uncaptured;
use super::graph::step::{Operation, Step};
use super::memory::allocation::Allocation;
use super::memory::transfer::capture_of;
use super::stream::queue::QueueParts;
use crate::backend::texture::{TextureArray, TextureRequest};
use crate::backend::{DEFAULT_STREAM, MEMORY_ALIGN, Placement, StreamId};
use crate::kernel::texture::RawSampler;
use crate::kernel::texture::texel::Channel;
use crate::{Device, DeviceSlice, Edge, Error, ErrorKind, Queue, Result, Sampling, Shaped, Texel};

/// The largest shape with one, two and three axes. They are NVIDIA's, and hold on every device.
const MAX_SHAPES: [&[usize]; 3] = [&[131_072], &[131_072, 65_536], &[16_384; 3]];

/// Texels along `D` axes, which kernels read through a [`Sampler`](crate::Sampler).
///
/// [`Device::texture`] and [`Shaped::to_texture`] make one. Work on it is ordered as that on a
/// [`Buffer`](crate::Buffer) is, and dropping it waits for that work.
pub struct Texture<T, const D: usize> {
    device: Device,
    allocation: Arc<Allocation>,
    /// Where the texels are if texture units read them. The allocation then has no memory.
    array: Option<TextureArray>,
    sampler: RawSampler<D>,
    texel: PhantomData<T>,
}

impl Device {
    /// Makes a texture of `texels`, with x fastest. A `shape` is `[width]`, `(width, height)` or
    /// `(width, height, depth)`.
    pub fn texture<T: Texel, const D: usize>(
        &self,
        texels: &[T],
        shape: impl Into<[usize; D]>,
        sampling: Sampling<D>,
    ) -> Result<Texture<T, D>> {
        // SAFETY: the texture is only returned once it is written.
        let mut texture = unsafe { Texture::allocate(self, texels.len(), shape.into(), sampling)? };
        texture.write(texels)?;
        self.captures().note_new_texture(&texture.allocation);
        Ok(texture)
    }
}

impl<T: Texel, const D: usize> Shaped<'_, T, D> {
    /// Makes a texture of these elements, on their device and without touching the host.
    pub fn to_texture(self, sampling: Sampling<D>) -> Result<Texture<T, D>> {
        let (from, device) = (self.elements, self.elements.device());
        // SAFETY: the texture is only returned once it is written.
        let mut texture = unsafe { Texture::allocate(device, from.len(), self.shape, sampling)? };
        texture.copy_from(from)?;
        device.captures().forget(&texture.allocation);
        if device.captures().current().is_some() {
            // That copy was only recorded.
            texture.copy_now(DEFAULT_STREAM, from)?;
        }
        Ok(texture)
    }
}

fn check<const D: usize>(len: usize, shape: [usize; D], sampling: Sampling<D>) -> Result<()> {
    let most = MAX_SHAPES[D - 1];
    let repeats = sampling.edges.into_iter().find(|it| matches!(it, Edge::Wrap | Edge::Mirror));
    if shape.iter().zip(most).any(|(side, most)| !(1..=*most).contains(side)) {
        let message = format!(
            "a texture cannot have the shape {shape:?}: no side can be 0, and the largest is {most:?}"
        );
        Err(Error::new(ErrorKind::OutOfRange, message))
    } else if let Some(edge) = repeats.filter(|_| !sampling.is_normalised) {
        let message = format!(
            "`Edge::{edge:?}` needs coordinates from 0 to 1; add `.normalised()` to the sampling, \
             and divide each coordinate by its side"
        );
        Err(Error::new(ErrorKind::InvalidArguments, message))
    } else {
        check_len(len, shape)
    }
}

fn check_len<const D: usize>(len: usize, shape: [usize; D]) -> Result<()> {
    if len == shape.iter().product::<usize>() {
        return Ok(());
    }
    let message = format!("{len} texels do not fill a texture of the shape {shape:?}");
    Err(Error::new(ErrorKind::OutOfRange, message))
}

impl<T: Texel, const D: usize> Texture<T, D> {
    /// # Safety
    ///
    /// No kernel may read the texels before they are written.
    unsafe fn allocate(
        device: &Device,
        len: usize,
        shape: [usize; D],
        sampling: Sampling<D>,
    ) -> Result<Self> {
        const { assert!(matches!(D, 1..=3), "a texture has one, two or three axes") };
        check(len, shape, sampling)?;
        let Sampling { edges, is_linear, is_normalised } = sampling;
        let edges = [0, 1, 2].map(|axis| edges.get(axis).copied().unwrap_or(Edge::Clamp));
        let request = TextureRequest {
            format: T::Channel::FORMAT,
            channels: size_of::<T>() / size_of::<T::Channel>(),
            texel_bytes: size_of::<T>(),
            shape: &shape,
            sampling: Sampling { edges, is_linear, is_normalised },
        };
        let (array, owner) = device.report(device.driver().create_array(&request))?.unzip();
        let placement = array.map_or(Placement::Device, |_| Placement::Tracked(MEMORY_ALIGN));
        let allocation = Allocation::new(device.connection(), placement, len * size_of::<T>());
        let mut allocation = device.report(allocation)?;
        allocation.owner = owner;
        let handle = array.map_or(allocation.raw.address, |array| array.object as usize);
        let (handle, shape) = (with_exposed_provenance(handle), shape.map(|side| side as u32));
        Ok(Self {
            device: device.clone(),
            allocation: Arc::new(allocation),
            array,
            sampler: RawSampler { handle, shape, sampling },
            texel: PhantomData,
        })
    }

    /// The texels along each axis.
    pub fn shape(&self) -> [usize; D] {
        self.sampler.shape.map(|side| side as usize)
    }

    /// The device that holds the texels.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The `cudaTextureObject_t`, on an NVIDIA GPU.
    ///
    /// Kernite does not know who uses it, so such work is in order only as that on a
    /// [raw pointer](DeviceSlice::as_ptr) is.
    pub fn cuda_object(&self) -> Option<u64> {
        self.array.map(|array| array.object)
    }

    /// Overwrites all texels.
    pub fn write(&mut self, texels: &[T]) -> Result<()> {
        check_len(texels.len(), self.shape())?;
        let (driver, to, from) =
            (self.device.driver(), self.allocation.whole(true), texels.as_ptr().cast());
        let admitted = self.device.captures().admit(Uncaptured::Write, &[to]);
        // SAFETY: both sides have this many bytes, and the borrow is exclusive.
        self.device.report(admitted.and_then(|()| unsafe {
            match self.array {
                Some(array) => driver.upload_to_array((to, array), from),
                None => driver.upload(to, from),
            }
        }))
    }

    /// Overwrites all texels from a buffer on the same device, without touching the host.
    ///
    /// [`Queue::copy_to_texture`] does that on a stream.
    pub fn copy_from(&mut self, source: &DeviceSlice<T>) -> Result<()> {
        self.device.clone().copy_to_texture(source, self)
    }

    pub(super) fn copy(&mut self, queue: QueueParts<'_>, source: &DeviceSlice<T>) -> Result<()> {
        let QueueParts { device, stream, .. } = queue;
        device.check_owns(&self.device)?;
        device.check_owns(source.device())?;
        check_len(source.len(), self.shape())?;
        let (to, from) = (self.allocation.whole(true), source.access(false));
        let Some(capture) = capture_of(queue) else {
            device.report(device.captures().admit(Uncaptured::Transfer, &[to, from]))?;
            return self.copy_now(stream, source);
        };
        let operation = self.array.map_or(Operation::Copy, Operation::CopyToArray);
        let step =
            Step::transfer(operation, &[(&self.allocation, to), (source.allocation(), from)]);
        device.report(step.and_then(|step| device.captures().record(capture, &[step], &[])))
    }

    /// `source` must have this device, and as many texels.
    fn copy_now(&mut self, stream: StreamId, source: &DeviceSlice<T>) -> Result<()> {
        let (driver, to, from) =
            (self.device.driver(), self.allocation.whole(true), source.access(false));
        // SAFETY: both sides have this many bytes, and no buffer overlaps a texture.
        self.device.report(unsafe {
            match self.array {
                Some(array) => driver.copy_to_array(stream, (to, array), from),
                None => driver.copy(stream, to, from),
            }
        })
    }
}

impl<T, const D: usize> fmt::Debug for Texture<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "texture of {:?} {} on {}", self.sampler.shape, type_name::<T>(), self.device)
    }
}
