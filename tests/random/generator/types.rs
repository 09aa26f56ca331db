//! The number types of a random kernel.

use std::fmt;

use fastrand::Rng;

use crate::plan::pick;

/// A primitive type, by name.
#[derive(Clone, Copy, PartialEq)]
pub struct Type(pub &'static str);

const INTEGERS: [&str; 10] = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "u128", "i128"];

impl Type {
    pub fn all() -> impl Iterator<Item = Self> {
        INTEGERS.into_iter().chain(["usize", "f32", "f64"]).map(Self)
    }

    pub fn integer(bits: u32, is_signed: bool) -> Self {
        Self(INTEGERS[2 * (bits.max(8) / 8).ilog2() as usize + usize::from(is_signed)])
    }

    pub fn is_float(self) -> bool {
        self.0.starts_with('f')
    }

    pub fn is_signed(self) -> bool {
        self.0.starts_with('i')
    }

    pub fn bits(self) -> u32 {
        self.0[1..].parse().unwrap_or(usize::BITS)
    }

    pub fn unsigned(self) -> Self {
        Self::integer(self.bits(), false)
    }

    pub fn has(self, tag: &str) -> bool {
        match tag {
            "int" => !self.is_float(),
            "float" => self.is_float(),
            "signed" => self.is_signed(),
            "unsigned" => self.0.starts_with('u'),
            _ => false,
        }
    }

    /// The least and the greatest number of a field of so many `bits`, fewer than the type's.
    pub fn limits(self, bits: u32) -> (i128, i128) {
        let high = ((1_u128 << (bits - u32::from(self.is_signed()))) - 1) as i128;
        (if self.is_signed() { !high } else { 0 }, high)
    }

    /// A number that a program might name.
    pub fn number(self, random: &mut Rng) -> i128 {
        let power = 1_i128 << pick(random, &[7, 8, 15, 16, 24, 31, 32, 63, 64, self.bits() - 1]);
        match random.u8(..10) {
            0 => 0,
            1 | 2 => random.i128(-2..=4),
            3 | 4 => pick(random, &[3, 5, 7, 10, 12, 31, 32, 64, 100, 255, 1000, -3, -128]),
            5..8 => power.wrapping_add(random.i128(-1..=1)),
            8 => power.wrapping_neg(),
            _ => random.i128(..) >> (128 - random.u32(1..=self.bits())),
        }
    }

    /// `number as Self`, as a literal.
    pub fn literal(self, number: i128) -> String {
        let spare = 128 - self.bits();
        if self.is_float() {
            format!("{number}_{self}")
        } else if self.is_signed() {
            format!("{}_{self}", number << spare >> spare)
        } else {
            format!("{}_{self}", (number as u128) << spare >> spare)
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}
