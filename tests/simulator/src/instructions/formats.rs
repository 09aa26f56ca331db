//! The four float formats, in any rounding mode. Values are their bits.

pub use rustc_apfloat::Round;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::Result;
use super::decoder::Decoder;
use crate::types::{Kind, Type};

pub const NEAREST: Round = Round::NearestTiesToEven;

/// The rounding of `.rn`, `.rz`, `.rm` or `.rp`.
pub fn rounding(modifier: &str) -> Option<Round> {
    Some(match modifier {
        "rn" => NEAREST,
        "rz" => Round::TowardZero,
        "rm" => Round::TowardNegative,
        "rp" => Round::TowardPositive,
        _ => return None,
    })
}

/// A format that the host computes in.
pub trait Native: Copy + PartialOrd + 'static {
    fn read(bits: u64) -> Self;
    fn written(self) -> u64;
}

impl Native for f32 {
    #[inline(always)]
    fn read(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }

    /// A card keeps no payload in this format.
    #[inline(always)]
    fn written(self) -> u64 {
        if self.is_nan() { 0x7fff_ffff } else { self.to_bits().into() }
    }
}

impl Native for f64 {
    #[inline(always)]
    fn read(bits: u64) -> Self {
        Self::from_bits(bits)
    }

    #[inline(always)]
    fn written(self) -> u64 {
        self.to_bits()
    }
}

macro_rules! in_software {
    ($ty:expr, $function:ident($($argument:expr),*)) => {
        match ($ty.kind, $ty.bits) {
            (Kind::BFloat, _) => $function::<BFloat>($($argument),*),
            (_, 16) => $function::<Half>($($argument),*),
            (_, 32) => $function::<Single>($($argument),*),
            _ => $function::<Double>($($argument),*),
        }
    };
}

/// The operations that round once.
#[derive(Clone, Copy)]
pub enum Exact {
    Add,
    Subtract,
    Multiply,
    MultiplyAdd,
    Divide,
    Reciprocal,
    SquareRoot,
}

/// These are for one element of a float type.
impl Type {
    pub fn sign_bit(self) -> u64 {
        1 << (self.bits - 1)
    }

    pub fn canonical_nan(self) -> u64 {
        self.sign_bit() - 1
    }

    #[inline]
    pub fn widen(self, bits: u64) -> f64 {
        match (self.kind, self.bits) {
            (Kind::BFloat, _) => f32::read(bits << 16).into(),
            (_, 16) => {
                // In the same places of an `f64`, the fields lack only the rest of the bias.
                let top = if bits & 0x7c00 == 0x7c00 { 0x7ff << 52 } else { 0 };
                f64::read(bits >> 15 << 63 | top | (bits & 0x7fff) << 42) * f64::read(2031 << 52)
            }
            (_, 32) => f32::read(bits).into(),
            _ => f64::read(bits),
        }
    }

    pub fn narrow(self, value: f64, round: Round) -> u64 {
        fn narrow<F: Float>(value: f64, round: Round) -> u64
        where
            Double: FloatConvert<F>,
        {
            let narrowed: F =
                Double::from_bits(value.to_bits().into()).convert_r(round, &mut false).value;
            narrowed.to_bits() as u64
        }
        match self.bits {
            64 => value.written(),
            _ if value.is_nan() => self.canonical_nan(),
            32 if round == NEAREST => (value as f32).written(),
            _ => in_software!(self, narrow(value, round)),
        }
    }

    pub fn round_integer(self, number: i128, round: Round) -> u64 {
        fn round_integer<F: Float>(number: i128, round: Round) -> u64 {
            F::from_i128_r(number, round).value.to_bits() as u64
        }
        match number as i64 {
            small if small.unsigned_abs() < 1 << 53 && i128::from(small) == number => {
                self.narrow(small as f64, round)
            }
            _ => in_software!(self, round_integer(number, round)),
        }
    }

    pub fn compute(self, operation: Exact, operands: [u64; 3], round: Round) -> u64 {
        let operands = operands.map(|bits| bits & self.width().mask);
        let root = match operation {
            Exact::SquareRoot => self.narrow(self.widen(operands[0]).sqrt(), NEAREST),
            _ => 0,
        };
        let bits = in_software!(self, compute(operation, operands, root, round));
        if self.bits < 64 && self.widen(bits).is_nan() { self.canonical_nan() } else { bits }
    }

    /// Turns a subnormal into a zero of the same sign.
    pub fn flush(self, bits: u64) -> u64 {
        let smallest_normal = match (self.kind, self.bits) {
            (Kind::BFloat, _) => 1 << 7,
            (_, 16) => 1 << 10,
            (_, 32) => 1 << 23,
            _ => 1 << 52,
        };
        if bits & (self.sign_bit() - 1) < smallest_normal { bits & self.sign_bit() } else { bits }
    }
}

/// `root` is the nearest square root of the first operand.
fn compute<F: Float>(operation: Exact, operands: [u64; 3], root: u64, round: Round) -> u64 {
    let ([a, b, c], root) =
        (operands.map(|bits| F::from_bits(bits.into())), F::from_bits(root.into()));
    let square = |round| root.mul_r(root, round).value;
    let result = match (operation, round) {
        (Exact::Add, _) => a.add_r(b, round).value,
        (Exact::Subtract, _) => a.sub_r(b, round).value,
        (Exact::Multiply, _) => a.mul_r(b, round).value,
        (Exact::MultiplyAdd, _) => a.mul_add_r(b, c, round).value,
        (Exact::Divide, _) => a.div_r(b, round).value,
        (Exact::Reciprocal, _) => F::from_u128(1).value.div_r(a, round).value,
        (_, Round::TowardPositive) if square(Round::TowardNegative) < a => root.next_up().value,
        (_, Round::TowardNegative | Round::TowardZero) if square(Round::TowardPositive) > a => {
            root.next_down().value
        }
        (Exact::SquareRoot, _) => root,
    };
    result.to_bits() as u64
}

/// The modifiers that act on operands and results.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Clamps {
    pub flushes: bool,
    pub saturates: bool,
    pub rectifies: bool,
}

impl Clamps {
    pub fn new(d: &mut Decoder<'_>) -> Result<Self> {
        let clamps =
            Self { flushes: d.has("ftz"), saturates: d.has("sat"), rectifies: d.has("relu") };
        d.needs(if clamps.rectifies { 80 } else { 0 }).map(|()| clamps)
    }

    pub fn operand(self, ty: Type, bits: u64) -> u64 {
        if self.flushes { ty.flush(bits) } else { bits }
    }

    pub fn result(self, ty: Type, bits: u64) -> u64 {
        let bits = self.operand(ty, bits);
        match ty.widen(bits) {
            value if self.saturates && value >= 1.0 => ty.narrow(1.0, NEAREST),
            value if self.saturates && (value.is_nan() || value <= 0.0) => 0,
            value if self.rectifies && value <= 0.0 => 0,
            _ => bits,
        }
    }
}
