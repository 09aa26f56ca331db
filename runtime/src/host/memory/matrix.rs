//! Lending a buffer as matrices, of which a launch makes a tensor map.

use crate::backend::TensorMapRequest;
use crate::host::launch::args::{Erase, Kind, Passing};
use crate::host::launch::packer::Packer;
use crate::host::launch::param::{Arg, Param};
use crate::kernel::intrinsics;
use crate::kernel::shared_tile::{CHUNK, Panels};
use crate::kernel::tensor_map::{MAX_SIDE, RawMap};
use crate::{DeviceSlice, Error, ErrorKind, Pod, Result, SharedTile, TensorMap, TensorMapMut};

/// A buffer that is lent as one or more matrices, for a [`TensorMap`]. [`DeviceSlice::matrix`] makes it.
#[derive(Debug)]
pub struct Matrix<'a, T> {
    elements: &'a DeviceSlice<T>,
    /// The matrices, the rows of each, and the columns.
    shape: [usize; 3],
    /// The bytes from one row to the next.
    pitch: usize,
}

/// Like a [`Matrix`], for a [`TensorMapMut`]. [`DeviceSlice::matrix_mut`] makes it.
#[derive(Debug)]
pub struct MatrixMut<'a, T>(Matrix<'a, T>);

impl<T> Clone for Matrix<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Matrix<'_, T> {}

impl<T: Pod> DeviceSlice<T> {
    /// Borrows the elements as matrices of `rows` × `columns`, by rows, one after another.
    ///
    /// The buffer must start at a multiple of 16 bytes, and a row must have a multiple of 16 bytes.
    pub fn matrix(&self, rows: usize, columns: usize) -> Result<Matrix<'_, T>> {
        let refuse = |message| Err(Error::new(ErrorKind::OutOfRange, message));
        let (len, pitch) = (self.len(), columns.saturating_mul(size_of::<T>()));
        let each = rows.saturating_mul(columns);
        if len == 0 || !len.is_multiple_of(each) {
            return refuse(format!(
                "{len} elements are not one or more matrices of {rows} × {columns}"
            ));
        }
        if !pitch.is_multiple_of(CHUNK) {
            return refuse(format!(
                "a row of {columns} elements has {pitch} bytes, and a tensor map needs a multiple of \
                 {CHUNK}; pad the rows"
            ));
        }
        if !self.as_ptr().addr().is_multiple_of(CHUNK) {
            return refuse(format!(
                "the view does not start at a multiple of {CHUNK} bytes, as a tensor map must"
            ));
        }
        if (len / each).max(rows).max(pitch) > MAX_SIDE || rows * pitch >= 1 << 40 {
            return refuse(format!(
                "a tensor map has up to 2^30 matrices, rows, and bytes in a row, and there are {} of \
                 {rows} × {columns}",
                len / each
            ));
        }
        Ok(Matrix { elements: self, shape: [len / each, rows, columns], pitch })
    }

    /// Like [`matrix`](Self::matrix), for writing.
    pub fn matrix_mut(&mut self, rows: usize, columns: usize) -> Result<MatrixMut<'_, T>> {
        self.matrix(rows, columns).map(MatrixMut)
    }
}

impl<T> MatrixMut<'_, T> {
    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.0.count()
    }
}

impl<T> Matrix<'_, T> {
    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.shape[0]
    }

    /// The rows of each matrix.
    pub fn rows(&self) -> usize {
        self.shape[1]
    }

    /// The columns of each matrix.
    pub fn columns(&self) -> usize {
        self.shape[2]
    }

    /// Keeps only the first so many `columns`, which may be any number. The rest of each row is padding.
    pub fn first_columns(mut self, columns: usize) -> Result<Self> {
        if !(1..=self.columns()).contains(&columns) {
            let message = format!("cannot keep {columns} of a matrix's {} columns", self.columns());
            return Err(Error::new(ErrorKind::OutOfRange, message));
        }
        self.shape[2] = columns;
        Ok(self)
    }

    fn pack(self, packer: &mut Packer<'_>, writes: bool, tile: Option<Panels>) -> Result<RawMap> {
        let Some(tile) = tile else {
            let message = "a matrix is an argument only for a `TensorMap` of a Rust kernel";
            return Err(Error::new(ErrorKind::InvalidArguments, message));
        };
        let (Self { shape, pitch, .. }, address) = (self, self.elements.as_ptr().addr());
        packer.add(self.elements, writes)?;
        let request = TensorMapRequest {
            address,
            sides: [shape[2] * size_of::<T>(), shape[1], shape[0]],
            pitch,
            tile: [tile.width, tile.box_rows()],
        };
        let encoded = packer.queue.device.driver().encode_tensor_map(&request)?;
        Ok(RawMap { encoded, address, shape, pitch })
    }
}

macro_rules! params {
    ($($map:ident $host:ident $passing:ident $writes:literal $intrinsic:ident $(.$field:tt)?;)*) => {$(
        // SAFETY: the parameters of this kind pack through the same function.
        unsafe impl<T: 'static> Erase for $host<'_, T> {
            const KIND: Kind = Kind::of::<T>(Passing::$passing);
            type Packed = RawMap;

            fn pack_argument(self, packer: &mut Packer<'_>) -> Result<RawMap> {
                let tile = packer.tile.take();
                self$(.$field)?.pack(packer, $writes, tile)
            }
        }

        // SAFETY: the host's borrow lasts, and threads write the buffer only as they would slots.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Param
            for $map<'static, T, ROWS, COLUMNS>
        {
            const KIND: Kind = <$host<T>>::KIND.in_tiles(SharedTile::<T, ROWS, COLUMNS>::PANELS);
            type Host<'a> = $host<'a, T>;
            type Packed = RawMap;
            type Kernel<'a> = $map<'a, T, ROWS, COLUMNS>;

            fn pack(matrix: Self::Host<'_>, packer: &mut Packer<'_>) -> Result<RawMap> {
                matrix$(.$field)?.pack(packer, $writes, <Self as Param>::KIND.tile)
            }

            #[inline(always)]
            unsafe fn unpack(packed: &RawMap) -> Self::Kernel<'_> {
                // SAFETY: this is a packed argument, which was made for this tile.
                unsafe { $map::new(packed, intrinsics::$intrinsic(&packed.address, CHUNK)) }
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Arg<$map<'static, T, ROWS, COLUMNS>>
            for $host<'_, T>
        {
            fn pack(self, packer: &mut Packer<'_>) -> Result<RawMap> {
                <$map<T, ROWS, COLUMNS> as Param>::pack(self, packer)
            }
        }
    )*};
}

params! {
    TensorMap Matrix Matrix false read_only_buffer;
    TensorMapMut MatrixMut MatrixMut true cell_buffer .0;
}
