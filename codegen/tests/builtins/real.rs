//! What the tests need of `f32` and `f64`, so that each is written once.

use std::fmt::LowerExp;

pub trait Real: Copy + Into<f64> + LowerExp {
    /// The number of stored bits after the binary point.
    const FRACTION_BITS: i32;
    /// The exponent of the largest finite number.
    const MAX_EXPONENT: i32;

    fn nearest(x: f64) -> Self;
    /// The number encoded by the low bits.
    fn decode(bits: u64) -> Self;
    /// The position among all numbers of this type, from zero. Infinity follows the largest.
    fn rank(self) -> i64;

    fn widen(self) -> f64 {
        self.into()
    }

    /// The number `steps` places further from zero.
    fn step(self, steps: i64) -> Self {
        let magnitude = Self::decode((self.rank().abs() + steps).unsigned_abs());
        Self::nearest(magnitude.widen().copysign(self.widen()))
    }

    /// Whether the bits are equal, or both are NaNs.
    fn is_identical(self, other: Self) -> bool {
        let (left, right) = (self.widen(), other.widen());
        left.to_bits() == right.to_bits() || left.is_nan() && right.is_nan()
    }

    /// Zeros, infinities, a NaN, the ends of each range, and where some function is special.
    fn special_values() -> Vec<Self> {
        let (infinity, one) = (Self::nearest(f64::INFINITY), Self::nearest(1.0));
        let smallest_normal = Self::decode(1 << Self::FRACTION_BITS);
        let first_even_only = Self::nearest((2_u64 << Self::FRACTION_BITS) as f64);
        let edges = [infinity, one, Self::nearest(0.5), smallest_normal, first_even_only];
        let others = [0.0, 1.5, 2.0, 2.5, 3.0, 10.0, 128.0, 150.5, 1024.0, 1075.5, 1e30, f64::NAN];
        (edges.into_iter().flat_map(|x| [x, x.step(-1)]))
            .chain([Self::decode(1), one.step(1)])
            .chain(others.map(Self::nearest))
            .flat_map(|x| [x, Self::nearest(-x.widen())])
            .collect()
    }
}

macro_rules! real {
    ($($type:ident)+) => {$(
        impl Real for $type {
            const FRACTION_BITS: i32 = $type::MANTISSA_DIGITS as i32 - 1;
            const MAX_EXPONENT: i32 = $type::MAX_EXP - 1;

            fn nearest(x: f64) -> Self {
                x as Self
            }

            fn decode(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn rank(self) -> i64 {
                let magnitude = self.abs().to_bits() as i64;
                if self.is_sign_negative() { -magnitude } else { magnitude }
            }
        }
    )+};
}

real!(f32 f64);
