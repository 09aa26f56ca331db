//! What buffers and views have in common: a run of elements on a device.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::ptr;

use super::view::{View, ViewMut};
use crate::backend::out_of_memory;
use crate::{Device, Error, ErrorKind, Pod, Result};

/// A run of elements, with no claim on them.
pub(super) struct Region<T> {
    device: Device,
    address: usize,
    len: usize,
    element: PhantomData<T>,
}

impl<T> Region<T> {
    pub fn new(device: Device, address: usize, len: usize) -> Self {
        Self { device, address, len, element: PhantomData }
    }

    pub fn as_slice(&self) -> &DeviceSlice<T> {
        let wide = ptr::slice_from_raw_parts(ptr::from_ref(self), 0);
        // SAFETY: a `DeviceSlice` is a `Region` followed by no bytes.
        unsafe { &*(wide as *const DeviceSlice<T>) }
    }

    pub fn as_mut_slice(&mut self) -> &mut DeviceSlice<T> {
        let wide = ptr::slice_from_raw_parts_mut(ptr::from_mut(self), 0);
        // SAFETY: a `DeviceSlice` is a `Region` followed by no bytes.
        unsafe { &mut *(wide as *mut DeviceSlice<T>) }
    }
}

/// Elements in a device's memory. A [`Buffer`](crate::Buffer) and its views dereference to this.
///
/// A function that takes `&DeviceSlice<T>` or `&mut DeviceSlice<T>` accepts any of them.
#[repr(C)]
pub struct DeviceSlice<T> {
    region: Region<T>,
    // Being unsized stops `mem::swap` from trading a buffer's region for a view's.
    unsized_tail: [()],
}

impl<T> DeviceSlice<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        &self.region.device
    }

    /// The device address of the first element, for an `unsafe fn` kernel.
    pub fn as_ptr(&self) -> DevicePtr<T> {
        DevicePtr::from_addr(self.region.address)
    }

    /// Borrows the elements in `range` for reading.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        Ok(View(self.part(range)?, PhantomData))
    }

    /// Borrows the elements in `range` for writing.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        Ok(ViewMut(self.part(range)?, PhantomData))
    }

    /// Borrows the elements before `middle`, and the rest, for use at the same time.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        let (head, tail) = (self.part(..middle)?, self.part(middle..)?);
        Ok((ViewMut(head, PhantomData), ViewMut(tail, PhantomData)))
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }

    fn part(&self, range: impl RangeBounds<usize>) -> Result<Region<T>> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len(),
        };
        if start > end || end > self.len() {
            let message = format!("the range {start}..{end} is not within 0..{}", self.len());
            return Err(Error::new(ErrorKind::OutOfRange, message));
        }
        let address = self.region.address + start * size_of::<T>();
        Ok(Region::new(self.device().clone(), address, end - start))
    }

    fn check_len(&self, other: usize) -> Result<()> {
        if other == self.len() {
            return Ok(());
        }
        let message = format!(
            "cannot copy between {other} elements and a buffer of {}; take a view to copy a part",
            self.len()
        );
        Err(Error::new(ErrorKind::OutOfRange, message))
    }
}

impl<T: Copy> DeviceSlice<T> {
    /// Waits for the device and copies the elements to the host.
    ///
    /// Like [`Device::wait`], this returns a fault that no earlier call has returned.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = Vec::new();
        values
            .try_reserve_exact(self.len())
            .map_err(|_| out_of_memory("the host", self.bytes() as u128))?;
        // SAFETY: the vector has room for the elements, which are valid once copied.
        unsafe {
            self.download(values.as_mut_ptr())?;
            values.set_len(self.len());
        }
        Ok(values)
    }

    /// Like [`to_vec`](Self::to_vec), into a slice of the same length.
    pub fn read(&self, values: &mut [T]) -> Result<()> {
        self.check_len(values.len())?;
        // SAFETY: the slice has room for the elements.
        unsafe { self.download(values.as_mut_ptr()) }
    }

    /// Overwrites the elements with a slice of the same length.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        self.check_len(values.len())?;
        let memory = self.device().memory();
        // SAFETY: both sides have this many bytes, and the borrow is exclusive.
        unsafe { memory.upload(self.region.address, values.as_ptr().cast(), self.bytes()) }
    }

    /// Overwrites the elements with as many from the same device, without touching the host.
    pub fn copy_from(&mut self, source: &Self) -> Result<()> {
        self.device().check_owns(source.device())?;
        self.check_len(source.len())?;
        let memory = self.device().memory();
        // SAFETY: both sides have this many bytes, and the borrows keep them apart.
        unsafe { memory.copy(self.region.address, source.region.address, self.bytes()) }
    }

    /// # Safety
    ///
    /// `to` must have room for the elements.
    unsafe fn download(&self, to: *mut T) -> Result<()> {
        self.device().wait()?;
        // SAFETY: the caller vouches for `to`, and the region is live.
        unsafe { self.device().memory().download(to.cast(), self.region.address, self.bytes()) }
    }
}

impl<T: Pod> DeviceSlice<T> {
    /// Sets every byte to zero.
    pub fn zero(&mut self) -> Result<()> {
        // SAFETY: the region is live, the borrow is exclusive, and zeros are a valid `Pod`.
        unsafe { self.device().memory().zero(self.region.address, self.bytes()) }
    }
}

impl<T> fmt::Debug for DeviceSlice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] on {}", std::any::type_name::<T>(), self.len(), self.device())
    }
}

/// An address on a device: what the host passes for a kernel's `*const T` or `*mut T`.
///
/// It keeps nothing alive.
pub struct DevicePtr<T>(usize, PhantomData<fn() -> T>);

impl<T> DevicePtr<T> {
    /// Wraps an address, such as one from another library.
    pub const fn from_addr(address: usize) -> Self {
        Self(address, PhantomData)
    }

    /// The address as a number.
    pub const fn addr(self) -> usize {
        self.0
    }

    /// The same address, as a pointer to another type.
    pub const fn cast<U>(self) -> DevicePtr<U> {
        DevicePtr::from_addr(self.0)
    }
}

impl<T> Clone for DevicePtr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DevicePtr<T> {}

impl<T> PartialEq for DevicePtr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for DevicePtr<T> {}

impl<T> fmt::Debug for DevicePtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DevicePtr({:#x})", self.0)
    }
}
