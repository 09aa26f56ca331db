//! A function for each intrinsic. It calls the CPU's version, and the code generator replaces it.

use kernite_abi::Intrinsics;

/// The CPU device implements [`Intrinsics`] for this, so each call is direct and can be inlined.
pub enum OnCpu {}

macro_rules! define {
    ($($(#[$doc:meta])* fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        ///
        /// Pointers must be valid for the use that the description gives them.
        #[inline(always)]
        #[allow(clippy::unused_unit, unused_unsafe)]
        pub unsafe fn $name($($parameter: $type),*) -> $result {
            #[inline(always)]
            unsafe fn __kernite_intrinsic($($parameter: $type),*) -> $result {
                // SAFETY: the caller's contract is the same.
                unsafe { OnCpu::$name($($parameter),*) }
            }
            // rustc does not inline through a function pointer, but hands LLVM a direct call.
            // So the code generator sees the call, and the host build still inlines it.
            const OPAQUE: unsafe fn($($type),*) -> $result = __kernite_intrinsic;
            // SAFETY: the caller's contract is the same.
            unsafe { OPAQUE($($parameter),*) }
        }
    )*};
}

kernite_abi::for_each_intrinsic!(define);
