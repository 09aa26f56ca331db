//! The types of entry, and the vendors' instructions that each tries.

use super::layout::Role;
use super::{Element, HELD, amd, nvidia};

/// Keeps users, who can name [`Unit`]'s functions through a bound, from calling them.
pub struct Private;

/// How entries of this type are multiplied, into sums of type `Sum`.
pub trait Unit<Sum>: Sized {
    fn sum_role(_: Private) -> Role;

    /// Adds `a × b`. Returns false, and does nothing, if the processor has no instruction.
    fn mma(_: Private, sum: &mut [Sum; HELD], a: [Self; HELD], b: [Self; HELD]) -> bool;

    fn multiply_add(_: Private, a: Self, b: Self, sum: Sum) -> Sum;
}

macro_rules! element {
    ($type:ty => $sum:ty, $role:ident, $add:ident) => {
        impl Element for $type {
            type Sum = $sum;
        }

        impl Unit<$sum> for $type {
            #[inline(always)]
            fn sum_role(_: Private) -> Role {
                Role::$role
            }

            #[inline(always)]
            fn mma(_: Private, sum: &mut [$sum; HELD], a: [Self; HELD], b: [Self; HELD]) -> bool {
                nvidia::$add(sum, &a, &b) || amd::$add(sum, &a, &b)
            }

            #[inline(always)]
            fn multiply_add(_: Private, a: Self, b: Self, sum: $sum) -> $sum {
                <$sum>::from(a).mul_add(b.into(), sum)
            }
        }
    };
}

element!(f64 => f64, WideSum, add_f64);
#[cfg(feature = "half")]
element!(half::f16 => f32, Sum, add_f16);
#[cfg(feature = "half")]
element!(half::bf16 => f32, Sum, add_bf16);
