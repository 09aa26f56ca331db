//! Which processor the running code was compiled for.

use kernite_abi::Vendor;

use super::intrinsics;

/// A processor that runs kernels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// The CPU device, or host code.
    Cpu,
    /// An NVIDIA GPU, by the number of its image: 90 for `sm_90`. A later GPU may run that image.
    /// [`SM_90A`](Self::SM_90A) has a number of its own.
    Nvidia(u16),
    /// An AMD GPU, by its number in hexadecimal: `0x90a` for `gfx90a`.
    Amd(u16),
    /// An OpenCL device of Intel's. All of them run the one `spirv` image.
    Intel,
}

impl Target {
    /// Hopper with `wgmma` and `setmaxnreg`, which no later GPU has. `Nvidia(90..)` matches it too.
    ///
    /// A kernel has such an image only if it uses those instructions here, or if the build names `sm_90a`.
    pub const SM_90A: Self = Self::Nvidia(kernite_abi::SM_90A);
}

/// The processor of the running image. A branch on it is decided when each image is built.
///
/// ```
/// use kernite::target::{self, Target};
///
/// fn rows_per_step() -> usize {
///     match target::current() {
///         Target::Nvidia(80..) | Target::Amd(0x942) => 8,
///         _ => 2,
///     }
/// }
/// # assert_eq!(rows_per_step(), 2);
/// ```
#[inline(always)]
pub fn current() -> Target {
    // SAFETY: this intrinsic takes no pointers.
    let code = unsafe { intrinsics::target() };
    match code >> 16 {
        vendor if vendor == Vendor::Nvidia as u32 => Target::Nvidia(code as u16),
        vendor if vendor == Vendor::Amd as u32 => Target::Amd(code as u16),
        vendor if vendor == Vendor::Intel as u32 => Target::Intel,
        _ => Target::Cpu,
    }
}
