//! The types that warpgroups multiply, and those that sums are stored as.

use core::fmt::Debug;

use super::{E4m3, E5m2, Tf32};
use crate::kernel::operands::Operand;
use crate::{DeviceCopy, Pod};

/// What a warpgroup multiplies: `f16`, `bf16`, [`Tf32`], [`E4m3`], [`E5m2`], `i8` or `u8`. It is sealed.
#[diagnostic::on_unimplemented(
    message = "a warpgroup cannot multiply `{Self}`",
    note = "it takes `Tf32`, `E4m3`, `E5m2`, `i8`, `u8`, and with the feature `half` `f16` and `bf16`"
)]
pub trait Element: Pod + Widen<Self::Sum> {
    /// What the products are summed in: `f32`, or `i32`, which wraps.
    type Sum: Sum;
}

/// `f16` or `bf16`, which the tensor cores read in either layout. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "the tensor cores cannot read a factor of `{Self}` in this layout",
    note = "unless the elements have 16 bits, the right factor must be `transposed`, and the left one must not"
)]
pub trait Half: Element<Sum = f32> + Rounded<f32> + DeviceCopy + Send + Sync {}

/// A type that a sum of type `S` can be stored as. Floats round to the nearest. The trait is sealed.
pub trait Rounded<S>: Pod + Pair<S> {
    /// The `sum` as it would be stored.
    fn from_sum(sum: S) -> Self;
}

impl<S: Copy, T: Pod + Pair<S>> Rounded<S> for T {
    #[inline(always)]
    fn from_sum(sum: S) -> Self {
        Self::pair([sum; 2])[0]
    }
}

pub trait Widen<S> {
    /// The depth and the types, as the instruction has them.
    const DEPTH_AND_TYPES: &'static str;

    fn widen(self) -> S;
}

pub trait Pair<S>: Sized {
    fn pair(sums: [S; 2]) -> [Self; 2];
}

pub trait Sum: Pod + Operand + Debug {
    /// The instruction's operands that could negate the factors.
    const SIGNS: &'static str;

    fn add_product(self, a: Self, b: Self) -> Self;
}

impl Sum for f32 {
    const SIGNS: &'static str = ", 1, 1";

    #[inline(always)]
    fn add_product(self, a: Self, b: Self) -> Self {
        a.mul_add(b, self)
    }
}

impl Sum for i32 {
    const SIGNS: &'static str = "";

    #[inline(always)]
    fn add_product(self, a: Self, b: Self) -> Self {
        self.wrapping_add(a.wrapping_mul(b))
    }
}

macro_rules! elements {
    ($($type:ty => $sum:ty, $name:literal, $widen:path;)*) => {$(
        impl Element for $type {
            type Sum = $sum;
        }

        impl Widen<$sum> for $type {
            const DEPTH_AND_TYPES: &'static str = $name;

            #[inline(always)]
            fn widen(self) -> $sum {
                $widen(self)
            }
        }
    )*};
}

elements! {
    Tf32 => f32, "k8.f32.tf32.tf32", Tf32::to_f32;
    E4m3 => f32, "k32.f32.e4m3.e4m3", E4m3::to_f32;
    E5m2 => f32, "k32.f32.e5m2.e5m2", E5m2::to_f32;
    i8 => i32, "k32.s32.s8.s8", i32::from;
    u8 => i32, "k32.s32.u8.u8", i32::from;
}

macro_rules! pairs {
    ($($sum:ty => $type:ty, $round:path;)*) => {$(
        impl Pair<$sum> for $type {
            #[inline(always)]
            fn pair([a, b]: [$sum; 2]) -> [Self; 2] {
                [$round(a), $round(b)]
            }
        }
    )*};
}

pairs! {
    f32 => f32, f32::from;
    i32 => i32, i32::from;
    f32 => Tf32, Tf32::from_f32;
    f32 => E4m3, E4m3::from_f32;
    f32 => E5m2, E5m2::from_f32;
}

#[cfg(feature = "half")]
mod halves {
    use half::{bf16, f16};

    use super::{Element, Pair, Widen};
    use crate::kernel::native::named;
    use crate::target::{self, Target};

    elements! {
        f16 => f32, "k16.f32.f16.f16", f16::to_f32;
        bf16 => f32, "k16.f32.bf16.bf16", bf16::to_f32;
    }

    impl super::Half for f16 {}
    impl super::Half for bf16 {}

    macro_rules! at_once {
        ($($half:ty, $operation:literal;)*) => {$(
            impl Pair<f32> for $half {
                #[inline(always)]
                fn pair([a, b]: [f32; 2]) -> [Self; 2] {
                    match target::current() {
                        // SAFETY: the operation takes any numbers.
                        Target::Nvidia(80..) => bytemuck::cast::<u32, _>(unsafe { named!($operation, a, b) }),
                        _ => [Self::from_f32(a), Self::from_f32(b)],
                    }
                }
            }
        )*};
    }

    at_once! {
        f16, "pure.to_f16_pair";
        bf16, "pure.to_bf16_pair";
    }
}
