//! Two 16-bit floats in one register.

use core::ops::{Add, Mul, Neg, Sub};

use bytemuck::{Zeroable, cast};
use half::{bf16, f16};

use super::native::named;
use crate::target::{self, Target};
use crate::{DeviceCopy, Pod};

/// Two of `half`'s `f16` or `bf16`, on which one instruction works at once: CUDA's `__half2`.
///
/// Each operation rounds once, to the same bits on every device.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[repr(C, align(4))]
pub struct HalfPair<T>(pub [T; 2]);

macro_rules! pair {
    ($half:ty, $operation:literal, $native:pat) => {
        // SAFETY: it is a number.
        #[diagnostic::do_not_recommend]
        unsafe impl DeviceCopy for $half {}
        // SAFETY: it holds only numbers.
        #[diagnostic::do_not_recommend]
        unsafe impl DeviceCopy for HalfPair<$half> {}
        // SAFETY: zeros are valid numbers.
        unsafe impl Zeroable for HalfPair<$half> {}
        // SAFETY: the two numbers fill it.
        #[diagnostic::do_not_recommend]
        unsafe impl Pod for HalfPair<$half> {}

        impl HalfPair<$half> {
            /// `self * factor + term`, for each of the two.
            #[inline(always)]
            pub fn mul_add(self, factor: Self, term: Self) -> Self {
                if matches!(target::current(), $native) {
                    let [a, b, c]: [u32; 3] = cast([self, factor, term]);
                    // SAFETY: the operation takes any numbers.
                    return cast::<u32, _>(unsafe { named!($operation, a, b, c) });
                }
                let one =
                    |n: usize| odd_mul_add([self, factor, term].map(|pair| pair.0[n].to_f32()));
                Self([<$half>::from_f32(one(0)), <$half>::from_f32(one(1))])
            }
        }

        impl Add for HalfPair<$half> {
            type Output = Self;

            #[inline(always)]
            fn add(self, other: Self) -> Self {
                self.mul_add(Self([<$half>::ONE; 2]), other)
            }
        }

        impl Sub for HalfPair<$half> {
            type Output = Self;

            #[inline(always)]
            fn sub(self, other: Self) -> Self {
                other.mul_add(Self([<$half>::NEG_ONE; 2]), self)
            }
        }

        impl Mul for HalfPair<$half> {
            type Output = Self;

            #[inline(always)]
            fn mul(self, other: Self) -> Self {
                self.mul_add(other, Self([<$half>::NEG_ZERO; 2]))
            }
        }

        impl Neg for HalfPair<$half> {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0.map(Neg::neg))
            }
        }
    };
}

pair!(f16, "fma_f16_pair", Target::Nvidia(_) | Target::Amd(_));
pair!(bf16, "fma_bf16_pair", Target::Nvidia(80..));

/// `a * b + c` for 16-bit floats, rounded to odd, so that rounding it again is as good as once.
#[inline]
fn odd_mul_add(operands: [f32; 3]) -> f32 {
    let [a, b, term] = operands.map(f64::from);
    let (product, sum) = (a * b, a * b + term);
    let term_part = sum - product;
    let lost = (product - (sum - term_part)) + (term - term_part);

    let nearest = sum as f32;
    let excess = (sum - f64::from(nearest)) + lost;
    if !nearest.is_finite() || excess == 0.0 || nearest.to_bits() % 2 == 1 {
        nearest
    } else if excess > 0.0 {
        nearest.next_up()
    } else {
        nearest.next_down()
    }
}
