//! Memory that the threads of a block share.

use core::any::TypeId;

use kernite_abi::Allocation;

use super::intrinsics;
use crate::{Pod, Slot};

/// A type that can live in shared memory: a [`Slot`], an atomic, or an array of such types.
///
/// # Safety
///
/// Any bits must be a valid value, and every byte must be inside a cell that tolerates races.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot live in shared memory",
    label = "not a cell or an array of cells",
    note = "threads share memory through cells: write `Slot<f32>` for `f32`, or use an atomic"
)]
pub unsafe trait Shareable: 'static {
    #[doc(hidden)]
    const MAY_HOLD_ATOMICS: bool = true;

    /// The function that the user calls evaluates this, as rustc names only that function's caller.
    #[doc(hidden)]
    const CHECK_SIZE: () = ();
}

// SAFETY: any bits are a valid `Pod`, and a slot tolerates races.
unsafe impl<T: Pod> Shareable for Slot<T> {
    const MAY_HOLD_ATOMICS: bool = false;
}

// SAFETY: an array has no bytes but its elements'.
unsafe impl<T: Shareable, const N: usize> Shareable for [T; N] {
    const MAY_HOLD_ATOMICS: bool = T::MAY_HOLD_ATOMICS;
    const CHECK_SIZE: () = T::CHECK_SIZE;
}

/// A reference to the block's own `T` in shared memory: CUDA's `__shared__`.
///
/// There is one allocation for each place that the macro is written and each `T`, so a loop, or a
/// helper that is called twice, gets the same one. It starts with arbitrary values. `T` must be
/// [`Shareable`].
///
/// ```no_run
/// use kernite::prelude::*;
///
/// #[kernel(block = 64)]
/// fn reverse(values: &[Slot<f32>]) {
///     let staged = shared!([Slot<f32>; 64]);
///     let i = thread::index().x;
///     staged[i].set(values[i].get());
///     block::sync();
///     values[i].set(staged[63 - i].get());
/// }
/// ```
///
/// # Panics
///
/// Outside a launch.
#[macro_export]
macro_rules! shared {
    ($type:ty $(,)?) => {{
        enum __KerniteSharedPlace {}
        $crate::__private::shared::<$type, __KerniteSharedPlace>()
    }};
}

/// The allocation of `T` at the place in the source that declared `Place`.
#[inline(always)]
pub fn shared<T: Shareable, Place: 'static>() -> &'static T {
    let allocation = const {
        let () = T::CHECK_SIZE;
        &Allocation { id: TypeId::of::<(T, Place)>(), size: size_of::<T>(), align: align_of::<T>() }
    };
    // SAFETY: the memory has `T`'s layout, and any bits are a valid `Shareable`.
    // No image can keep the reference past its block, and the CPU device never frees the memory.
    unsafe {
        let start = intrinsics::shared(allocation);
        if T::MAY_HOLD_ATOMICS {
            intrinsics::note_atomics(start, size_of::<T>());
        }
        &*start.cast::<T>()
    }
}
