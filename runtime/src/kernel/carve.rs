//! Several arrays of different types in the block's dynamic shared memory.

use kernite_abi::DYNAMIC_SHARED_ALIGN;

use super::intrinsics;
use crate::Shareable;

/// A tuple of up to eight [`Shareable`] types, each of which is the element of one array.
#[diagnostic::on_unimplemented(
    message = "shared memory cannot be carved into `{Self}`",
    note = "write a tuple of cells, such as `(Slot<f32>, AtomicU32)`"
)]
pub trait SharedArrays: sealed::Sealed {
    /// An array with the length of each.
    type Lengths: Copy;
    /// A tuple with a slice of each.
    type Slices;

    #[doc(hidden)]
    const __CHECK_SIZES: ();

    #[doc(hidden)]
    fn __bytes(lengths: Self::Lengths) -> usize;

    /// # Safety
    ///
    /// The dynamic shared memory must have the bytes for `lengths`.
    #[doc(hidden)]
    unsafe fn __slices(lengths: Self::Lengths) -> Self::Slices;
}

mod sealed {
    pub trait Sealed {}
}

/// Arrays of these types and `lengths`, one after another in the dynamic shared memory.
///
/// Each is aligned for its type. The host asks for [`carved_bytes`] of the same.
///
/// ```
/// # use kernite::prelude::*;
/// # let device = Device::cpu();
/// type Scratch = (Slot<u8>, Slot<f64>);
///
/// #[kernel]
/// fn stage(count: usize) {
///     let (flags, sums) = block::carve_shared::<Scratch>([count, count]);
///     flags[thread::rank()].set(1);
///     sums[thread::rank()].set(0.5);
/// }
///
/// let bytes = block::carved_bytes::<Scratch>([30, 30]);
/// assert_eq!(bytes, 32 + 240);
/// stage::launch(&device, Grid::new(1, 30).shared_bytes(bytes), 30)?;
/// # Ok::<(), kernite::Error>(())
/// ```
///
/// # Panics
///
/// If the launch has too few [`shared_bytes`](crate::Grid::shared_bytes).
#[inline(always)]
#[track_caller]
pub fn carve_shared<Cells: SharedArrays>(lengths: Cells::Lengths) -> Cells::Slices {
    let () = Cells::__CHECK_SIZES;
    // SAFETY: this intrinsic takes no pointers.
    let (needed, given) = (Cells::__bytes(lengths), unsafe { intrinsics::dynamic_shared_bytes() });
    assert!(
        needed <= given as usize,
        "the arrays need {needed} bytes of shared memory, but `Grid::shared_bytes` gave {given}"
    );
    // SAFETY: the arrays fit.
    unsafe { Cells::__slices(lengths) }
}

/// The bytes that [`carve_shared`] needs, with its padding. The host can call this too.
#[inline(always)]
pub fn carved_bytes<Cells: SharedArrays>(lengths: Cells::Lengths) -> usize {
    let () = Cells::__CHECK_SIZES;
    Cells::__bytes(lengths)
}

const fn check_size<T: Shareable>() {
    let () = T::CHECK_SIZE;
    assert!(size_of::<T>() > 0, "a cell of dynamic shared memory cannot be empty");
    assert!(size_of::<T>() < 1 << 28, "no block has the shared memory for such a cell");
}

/// Puts `len` cells after `end`, moves `end` past them, and returns their offset.
#[inline(always)]
fn place<T>(end: &mut usize, len: usize) -> usize {
    let start = end.wrapping_add(align_of::<T>() - 1) & !(align_of::<T>() - 1);
    // No launch has 2³² bytes, so longer arrays can count as that long, and then nothing wraps.
    *end = start.wrapping_add(len.min(1 << 32).wrapping_mul(size_of::<T>()));
    start
}

/// Where the first array is, if the most aligned of all needs `align`.
///
/// # Safety
///
/// The dynamic shared memory must have the padding for that.
#[inline(always)]
unsafe fn base(align: usize) -> *mut u8 {
    // SAFETY: the caller's contract is the same.
    unsafe {
        let start = intrinsics::dynamic_shared();
        let padding = start.addr().wrapping_neg() & (align - 1);
        if align > DYNAMIC_SHARED_ALIGN { start.add(padding) } else { start }
    }
}

/// # Safety
///
/// The dynamic shared memory must have the bytes from `base` up to the new `end`.
#[inline(always)]
unsafe fn take<T: Shareable>(base: *mut u8, end: &mut usize, len: usize) -> &'static [T] {
    // SAFETY: the cells are aligned and in range, and any bits are a valid `Shareable`.
    // No image can keep the reference past its block, and the CPU device never frees the memory.
    unsafe {
        let start = base.add(place::<T>(end, len));
        if T::MAY_HOLD_ATOMICS {
            intrinsics::note_atomics(start, len.wrapping_mul(size_of::<T>()));
        }
        &*core::ptr::slice_from_raw_parts(start.cast(), len)
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $first_len:ident $($cell:ident $len:ident)*) => {
        tuples!(@ $first $first_len $($cell $len)*);
        tuples!($($cell $len)*);
    };
    (@ $($cell:ident $len:ident)*) => {
        impl<$($cell: Shareable),*> sealed::Sealed for ($($cell,)*) {}

        impl<$($cell: Shareable),*> SharedArrays for ($($cell,)*) {
            type Lengths = [usize; [$(stringify!($len)),*].len()];
            type Slices = ($(&'static [$cell],)*);

            const __CHECK_SIZES: () = { $(check_size::<$cell>();)* };

            #[inline(always)]
            fn __bytes([$($len),*]: Self::Lengths) -> usize {
                let mut end = 0;
                $(place::<$cell>(&mut end, $len);)*
                end.wrapping_add(align_of::<Self>().saturating_sub(DYNAMIC_SHARED_ALIGN))
            }

            #[inline(always)]
            unsafe fn __slices([$($len),*]: Self::Lengths) -> Self::Slices {
                let mut end = 0;
                // SAFETY: the caller vouches for the last end, and so for those before it.
                unsafe {
                    let base = base(align_of::<Self>());
                    ($(take::<$cell>(base, &mut end, $len),)*)
                }
            }
        }
    };
}

tuples!(A a B b C c D d E e F f G g H h);
