//! The floats that only tensor cores compute with.

use bytemuck::Zeroable;

use crate::{DeviceCopy, Pod};

/// An `f32` of which a product uses only the first 10 bits of the fraction.
///
/// A buffer of `f32` can be [cast](crate::DeviceSlice::cast) to these.
#[derive(Debug, Clone, Copy, Default)]
#[repr(transparent)]
pub struct Tf32(pub f32);

impl Tf32 {
    const DROPPED: u32 = 13;

    /// The nearest that a product uses whole, with ties to even.
    #[inline]
    pub fn from_f32(value: f32) -> Self {
        let bits = round_off(value.to_bits(), Self::DROPPED) << Self::DROPPED;
        Self(if value.is_nan() { f32::NAN } else { f32::from_bits(bits) })
    }

    /// What a product uses.
    #[inline]
    pub fn to_f32(self) -> f32 {
        f32::from_bits(self.0.to_bits() >> Self::DROPPED << Self::DROPPED)
    }
}

/// `bits` without so many of the lowest, rounded to the nearest with ties to even.
#[inline]
fn round_off(bits: u32, dropped: u32) -> u32 {
    bits.wrapping_add((1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped
}

macro_rules! bytes {
    ($($(#[$doc:meta])* $name:ident: $fraction:literal, $bias:literal, $greatest:literal, $infinity:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(pub u8);

        impl $name {
            const STEP: f32 = 1.0 / (1 << ($bias - 1 + $fraction)) as f32;
            const REBIAS: u32 = (127 - $bias) << $fraction;

            /// The nearest finite number, with ties to even, or else a NaN.
            #[inline]
            pub fn from_f32(value: f32) -> Self {
                let size = value.abs();
                let bits = if value.is_nan() {
                    0x7f
                } else if size < Self::STEP * (1 << $fraction) as f32 {
                    (size * (1.0 / Self::STEP)).round_ties_even() as u32
                } else {
                    (round_off(size.to_bits(), 23 - $fraction) - Self::REBIAS).min($greatest)
                };
                Self(bits as u8 | u8::from(value.is_sign_negative()) << 7)
            }

            /// The same number.
            #[inline]
            pub fn to_f32(self) -> f32 {
                let size = match u32::from(self.0 & 0x7f) {
                    bits if bits < 1 << $fraction => bits as f32 * Self::STEP,
                    bits @ ..=$greatest => f32::from_bits((bits + Self::REBIAS) << (23 - $fraction)),
                    bits if Some(bits) == $infinity => f32::INFINITY,
                    _ => f32::NAN,
                };
                if self.0 >> 7 == 0 { size } else { -size }
            }
        }
    )*};
}

bytes! {
    /// The bits of an 8-bit float with 3 bits of fraction. It goes up to 448, and has no infinity.
    E4m3: 3, 7, 0x7e, None;
    /// The bits of an 8-bit float with 2 bits of fraction. It goes up to 57,344.
    E5m2: 2, 15, 0x7b, Some(0x7c);
}

macro_rules! plain {
    ($($name:ident)*) => {$(
        // SAFETY: zeros are a valid number.
        unsafe impl Zeroable for $name {}
        // SAFETY: it is transparent over a number.
        #[diagnostic::do_not_recommend]
        unsafe impl Pod for $name {}
        // SAFETY: it holds no pointer.
        #[diagnostic::do_not_recommend]
        unsafe impl DeviceCopy for $name {}
    )*};
}

plain!(Tf32 E4m3 E5m2);
