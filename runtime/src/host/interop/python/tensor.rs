//! Another library's tensor, and the checks between it and a view.

use std::any::type_name;
use std::cell::{Cell, OnceCell};
use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::sync::Arc;

use dlpark::ffi::DLDataType;
use pyo3::PyResult;
use pyo3::exceptions::{PyTypeError, PyValueError};
use smallvec::SmallVec;

use super::Element;
use super::dtype::{dtype_of, name_of};
use crate::backend::{MEMORY_ALIGN, Placement};
use crate::host::memory::allocation::Allocation;
use crate::host::memory::slice::Region;
use crate::{Pod, Result, Stream, View, ViewMut};

/// What a library says of its tensor.
pub(super) struct Layout {
    pub address: usize,
    pub bytes: usize,
    pub dtype: DLDataType,
    pub shape: SmallVec<[usize; 5]>,
    /// In elements. A contiguous tensor may have none.
    pub strides: SmallVec<[i64; 5]>,
    /// Why it must not be written.
    pub read_only: Option<&'static str>,
}

impl Layout {
    fn is_contiguous(&self) -> bool {
        let mut expected = 1;
        self.bytes == 0
            || self.shape.iter().zip(&self.strides).rev().all(|(&side, &stride)| {
                let fits = side == 1 || usize::try_from(stride) == Ok(expected);
                expected *= side;
                fits
            })
    }

    fn overlaps(&self, other: &Self) -> bool {
        let end = |it: &Self| it.address.saturating_add(it.bytes);
        self.address.max(other.address) < end(self).min(end(other))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    None,
    Read,
    Write,
}

/// One argument of a call.
pub(super) struct Argument<'a> {
    name: &'a str,
    /// `None` for Python's.
    layout: Option<Layout>,
    used: Cell<Use>,
    allocation: OnceCell<Arc<Allocation>>,
}

impl<'a> Argument<'a> {
    pub fn new(name: &'a str, layout: Option<Layout>) -> Self {
        Self { name, layout, used: Cell::new(Use::None), allocation: OnceCell::new() }
    }

    /// Puts the owners' `stream` after what any of Kernite's has done with the tensors.
    pub fn give_back(all: &[Self], stream: &Stream) -> Result<()> {
        let used = all.iter().filter_map(|argument| Some(argument.allocation.get()?.whole(true)));
        let accesses: SmallVec<[_; 8]> = used.collect();
        stream.device.report(stream.device.driver().note_external(stream.id, &accesses))
    }

    fn borrow(&self, layout: &Layout, stream: &Stream) -> Result<&Arc<Allocation>> {
        if let Some(allocation) = self.allocation.get() {
            return Ok(allocation);
        }
        // A kernel makes a slice of the address, which is never null.
        let address = if layout.bytes == 0 { MEMORY_ALIGN } else { layout.address };
        let (device, placement) = (&stream.device, Placement::Borrowed(address, stream.id));
        let allocation = Allocation::new(device.connection(), placement, layout.bytes)?;
        // The owner's work so far counts as a write, for which any other stream waits.
        device.report(device.driver().note_external(stream.id, &[allocation.whole(true)]))?;
        Ok(self.allocation.get_or_init(|| Arc::new(allocation)))
    }
}

/// An argument from Python, for the length of a call of [`with_tensors`](super::with_tensors).
///
/// Its views work as those of a buffer do, on any stream of its device. A graph or a constant cannot
/// hold one. Each exception names the argument.
pub struct Tensor<'a> {
    stream: &'a Stream,
    all: &'a [Argument<'a>],
    index: usize,
}

impl<'a> Tensor<'a> {
    pub(super) fn new(stream: &'a Stream, all: &'a [Argument<'a>], index: usize) -> Self {
        Self { stream, all, index }
    }

    /// The argument's name.
    pub fn name(&self) -> &'a str {
        self.all[self.index].name
    }

    /// Whether the argument is `None`. It then has no axes, and a view of it is a `TypeError`.
    pub fn is_none(&self) -> bool {
        self.layout().is_err()
    }

    /// The type of the elements: `float32`, `bfloat16`, `int64`, `bool`, `complex64` and so on.
    pub fn dtype(&self) -> &'static str {
        self.layout().map_or("None", |layout| name_of(layout.dtype))
    }

    /// The size along each axis. The last axis is the fastest, as in NumPy.
    pub fn shape(&self) -> &'a [usize] {
        self.layout().map_or(&[], |layout| &layout.shape)
    }

    /// The [`shape`](Self::shape), or a `ValueError` if it has not `D` axes.
    pub fn dims<const D: usize>(&self) -> PyResult<[usize; D]> {
        let shape = &self.layout()?.shape[..];
        let refuse =
            |_| self.invalid(format_args!("has the shape {shape:?}, and must be {D}-dimensional"));
        shape.try_into().map_err(refuse)
    }

    /// Raises a `ValueError` unless the tensor has the shape `wanted`.
    pub fn check_shape(&self, wanted: &[usize]) -> PyResult<()> {
        match &self.layout()?.shape[..] {
            shape if shape == wanted => Ok(()),
            shape => {
                Err(self.invalid(format_args!("has the shape {shape:?}, and must have {wanted:?}")))
            }
        }
    }

    /// Borrows all elements for reading.
    ///
    /// Another element type is a `TypeError`. It is a `ValueError` if the tensor is not contiguous
    /// in row-major order, is not aligned for `T`, or overlaps one that this call writes.
    pub fn view<T: Element>(&self) -> PyResult<View<'_, T>> {
        self.view_as(T::DTYPE)
    }

    /// Like [`view`](Self::view), for writing. The tensor must allow that, and must overlap no other
    /// that this call views.
    pub fn view_mut<T: Element>(&mut self) -> PyResult<ViewMut<'_, T>> {
        self.view_mut_as(T::DTYPE)
    }

    /// Like [`view`](Self::view), for a `T` that holds one or several of `dtype`, such as a `u8` for
    /// `bool` or a `Complex<f32>` for `complex64`.
    pub fn view_as<T: Pod>(&self, dtype: &str) -> PyResult<View<'_, T>> {
        Ok(View(self.region(dtype, Use::Read)?, PhantomData))
    }

    /// Like [`view_as`](Self::view_as), for writing.
    pub fn view_mut_as<T: Pod>(&mut self, dtype: &str) -> PyResult<ViewMut<'_, T>> {
        Ok(ViewMut(self.region(dtype, Use::Write)?, PhantomData))
    }

    fn layout(&self) -> PyResult<&'a Layout> {
        let refuse =
            || PyTypeError::new_err(format!("`{}` must be a tensor, and is None", self.name()));
        self.all[self.index].layout.as_ref().ok_or_else(refuse)
    }

    fn region<T>(&self, dtype: &str, wanted: Use) -> PyResult<Region<T>> {
        const { assert!(align_of::<T>() <= MEMORY_ALIGN, "a view is aligned to 256 bytes at most") };
        let layout = self.layout()?;
        if !layout.dtype.matches(dtype_of::<T>(dtype)?) {
            let message =
                format!("`{}` has the dtype {}, and must have {dtype}", self.name(), self.dtype());
            return Err(PyTypeError::new_err(message));
        }
        self.check_layout(layout, type_name::<T>(), std::alloc::Layout::new::<T>())?;
        self.claim(layout, wanted)?;
        let allocation = self.all[self.index].borrow(layout, self.stream)?.clone();
        let (address, len) = (allocation.raw.address, layout.bytes / size_of::<T>());
        Ok(Region::new(self.stream.device.clone(), allocation, address, len))
    }

    fn check_layout(
        &self,
        layout: &Layout,
        name: &str,
        element: std::alloc::Layout,
    ) -> PyResult<()> {
        let Layout { address, bytes, shape, strides, .. } = layout;
        if !layout.is_contiguous() {
            Err(self.invalid(format_args!(
                "is not contiguous in row-major order: it has the shape {shape:?} and the strides \
                 {strides:?}"
            )))
        } else if !bytes.is_multiple_of(element.size()) {
            Err(self.invalid(format_args!(
                "has the shape {shape:?}, which is no whole number of `{name}`"
            )))
        } else if *bytes > 0 && !address.is_multiple_of(element.align()) {
            Err(self.invalid(format_args!(
                "is not aligned to {} bytes, as `{name}` must be",
                element.align()
            )))
        } else {
            Ok(())
        }
    }

    /// Keeps Rust's rule for borrows among the arguments. A claim lasts for the whole call, since the
    /// work on a view outlasts the view.
    fn claim(&self, layout: &Layout, wanted: Use) -> PyResult<()> {
        if let (Use::Write, Some(reason)) = (wanted, layout.read_only) {
            return Err(self.invalid(format_args!("is an output, but {reason}")));
        }
        for (index, Argument { name, layout: theirs, used, .. }) in self.all.iter().enumerate() {
            let conflicts = used.get() != Use::None && used.get().max(wanted) == Use::Write;
            if conflicts
                && index != self.index
                && theirs.as_ref().is_some_and(|it| it.overlaps(layout))
            {
                return Err(
                    self.invalid(format_args!("overlaps `{name}`, and one of the two is written"))
                );
            }
        }
        self.all[self.index].used.update(|used| used.max(wanted));
        Ok(())
    }

    fn invalid(&self, why: impl Display) -> pyo3::PyErr {
        PyValueError::new_err(format!("`{}` {why}", self.name()))
    }
}

impl fmt::Debug for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`: {}{:?} on {}", self.name(), self.dtype(), self.shape(), self.stream.device)
    }
}
