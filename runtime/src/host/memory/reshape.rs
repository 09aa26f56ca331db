//! Seeing a buffer's elements as arrays, as another type, or as rows.

use std::any::type_name;
use std::marker::PhantomData;

use super::slice::Region;
use super::view::{View, ViewMut};
use crate::host::launch::args::{Erase, Kind, Passing};
use crate::host::launch::packer::Packer;
use crate::host::launch::param::{Arg, PackedSlice, Param};
use crate::kernel::intrinsics;
use crate::kernel::rows::Plane;
use crate::{DeviceCopy, DeviceSlice, DisjointRows, DisjointTiles, Error, ErrorKind, Pod, Result};

impl<T> DeviceSlice<T> {
    /// Borrows the elements as arrays of `N`, which must divide their number.
    pub fn chunks<const N: usize>(&self) -> Result<View<'_, [T; N]>> {
        Ok(View(self.reshaped()?, PhantomData))
    }

    /// Like [`chunks`](Self::chunks), so that a `Disjoint<[T; N]>` gives each thread whole arrays.
    pub fn chunks_mut<const N: usize>(&mut self) -> Result<ViewMut<'_, [T; N]>> {
        Ok(ViewMut(self.reshaped()?, PhantomData))
    }

    /// Borrows the elements as rows of `width`, for a [`DisjointRows`] or a [`DisjointTiles`].
    pub fn rows_mut(&mut self, width: usize) -> Result<RowsMut<'_, T>> {
        if !self.len().is_multiple_of(width) {
            let message = format!("{} elements are not whole rows of {width}", self.len());
            return Err(Error::new(ErrorKind::OutOfRange, message));
        }
        Ok(RowsMut { elements: self, width })
    }

    fn reshaped<U>(&self) -> Result<Region<U>> {
        const { assert!(size_of::<U>() > 0, "a buffer cannot be seen as empty elements") };
        let (address, bytes, name) = (self.as_ptr().addr(), self.bytes(), type_name::<U>());
        let refuse = |message| Err(Error::new(ErrorKind::OutOfRange, message));
        if !bytes.is_multiple_of(size_of::<U>()) {
            return refuse(format!("{} elements are not a whole number of `{name}`", self.len()));
        }
        if !address.is_multiple_of(align_of::<U>()) {
            return refuse(format!(
                "the view does not start at a multiple of {} bytes, as `{name}` must",
                align_of::<U>()
            ));
        }
        Ok(self.region_at(address, bytes / size_of::<U>()))
    }
}

impl<T: Pod> DeviceSlice<T> {
    /// Borrows the bytes as elements of type `U`. They must be aligned for it, and fill whole ones.
    pub fn cast<U: Pod>(&self) -> Result<View<'_, U>> {
        Ok(View(self.reshaped()?, PhantomData))
    }

    /// Like [`cast`](Self::cast), for writing.
    pub fn cast_mut<U: Pod>(&mut self) -> Result<ViewMut<'_, U>> {
        Ok(ViewMut(self.reshaped()?, PhantomData))
    }
}

/// A buffer that is lent as rows, made by [`DeviceSlice::rows_mut`].
#[derive(Debug)]
pub struct RowsMut<'a, T> {
    elements: &'a mut DeviceSlice<T>,
    width: usize,
}

/// Rows among the packed arguments. A C++ kernel reads only the address.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PackedRows {
    address: usize,
    width: usize,
    height: usize,
}

// SAFETY: both parameters of this kind pack through this.
unsafe impl<T: 'static> Erase for RowsMut<'_, T> {
    const KIND: Kind = Kind::of::<T>(Passing::Rows);
    type Packed = PackedRows;

    fn pack_argument(self, packer: &mut Packer<'_>) -> Result<PackedRows> {
        let PackedSlice { address, len } = PackedSlice::new(self.elements, Passing::Write, packer)?;
        let (width, height) = (self.width, len.checked_div(self.width).unwrap_or(0));
        Ok(PackedRows { address, width, height })
    }
}

macro_rules! rows_param {
    ($name:ident $(, $side:ident)*) => {
        // SAFETY: the host's borrow is exclusive, and the type gives each element to one thread.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: DeviceCopy $(, const $side: usize)*> Param for $name<'static, T $(, $side)*> {
            const KIND: Kind = RowsMut::<T>::KIND;
            type Host<'a> = RowsMut<'a, T>;
            type Packed = PackedRows;
            type Kernel<'a> = $name<'a, T $(, $side)*>;

            fn pack(argument: RowsMut<'_, T>, packer: &mut Packer<'_>) -> Result<PackedRows> {
                argument.pack_argument(packer)
            }

            #[inline(always)]
            unsafe fn unpack(packed: &PackedRows) -> Self::Kernel<'_> {
                // SAFETY: the buffer is live and has this shape, and every thread has this type.
                $name(unsafe {
                    Plane::new(intrinsics::disjoint_buffer(&packed.address, const { align_of::<T>() }).cast(), packed.width, packed.height)
                })
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: DeviceCopy $(, const $side: usize)*> Arg<$name<'static, T $(, $side)*>> for RowsMut<'_, T> {
            fn pack(self, packer: &mut Packer<'_>) -> Result<PackedRows> {
                self.pack_argument(packer)
            }
        }
    };
}

rows_param!(DisjointRows);
rows_param!(DisjointTiles, W, H);
