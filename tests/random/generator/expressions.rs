//! Random expressions. Only a read of `table` can panic.

use crate::Writer;
use crate::statements::ARRAY_LEN;
use crate::types::Type;

// `A` and `B` stand for operands, and `N` for a `u32`.
const INTEGER_FORMS: &[&str] = &[
    "A.wrapping_add(B)",
    "A.wrapping_sub(B)",
    "A.wrapping_mul(B)",
    "(A ^ B)",
    "(A & B)",
    "(A | B)",
    "(!A)",
    "A.wrapping_neg()",
    "A.wrapping_div(B | 1)",
    "A.checked_rem(B).unwrap_or(7)",
    "A.wrapping_shl(N)",
    "A.wrapping_shr(N)",
    "A.rotate_left(N)",
    "A.saturating_add(B)",
    "A.saturating_sub(B)",
    "A.saturating_mul(B)",
    "A.checked_mul(B).unwrap_or(3)",
    "A.checked_sub(B).unwrap_or(5)",
    "A.min(B)",
    "A.max(B)",
    "A.swap_bytes()",
    "A.reverse_bits()",
    "(A.abs_diff(B) as T)",
    "(A.count_ones() as T)",
    "(A.leading_zeros() as T)",
    "(A.trailing_zeros() as T)",
    "(A.overflowing_add(B).1 as T)",
];

// Adding zero hides which zero `min` and `max` chose, which Rust leaves open.
const FLOAT_FORMS: &[&str] = &[
    "(A + B)",
    "(A - B)",
    "(A * B)",
    "(A / B)",
    "(A * B + A)",
    "(A % B)",
    "(-A)",
    "A.mul_add(B, A)",
    "A.abs().sqrt()",
    "A.floor()",
    "A.round()",
    "A.fract()",
    "(A.min(B) + 0.0)",
    "(A.max(B) + 0.0)",
];

impl Writer {
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    pub fn any_type(&mut self) -> Type {
        self.pick(&self.types.clone())
    }

    pub fn variable(&mut self, ty: Type) -> String {
        format!("{ty}_{}", self.random.u8(..2))
    }

    pub fn expression(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        match self.random.u8(..12) {
            0 | 1 => {
                let other = self.any_type();
                format!("({} as {ty})", self.expression(other, depth))
            }
            2 => {
                let condition = self.condition();
                let [yes, no] = [(); 2].map(|()| self.expression(ty, depth));
                format!("(if {condition} {{ {yes} }} else {{ {no} }})")
            }
            3 => {
                let index = self.index();
                ty.decode(&format!("table[{index} % TABLE_LEN]"))
            }
            _ => {
                let form = self.pick(if ty.is_float() { FLOAT_FORMS } else { INTEGER_FORMS });
                let fill = |letter| match letter {
                    'A' | 'B' => self.expression(ty, depth),
                    'N' => format!("{} as u32", self.index()),
                    'T' => ty.to_string(),
                    other => other.into(),
                };
                form.chars().map(fill).collect()
            }
        }
    }

    fn leaf(&mut self, ty: Type) -> String {
        match self.random.u8(..10) {
            0 => ty.literal(&mut self.random),
            1 => self.element(ty),
            2 => format!("({} as {ty})", self.index()),
            _ => self.variable(ty),
        }
    }

    pub fn element(&mut self, ty: Type) -> String {
        format!("{ty}s[{} % {ARRAY_LEN}]", self.index())
    }

    /// A `usize` that usually differs between threads.
    pub fn index(&mut self) -> String {
        match self.random.u8(..8) {
            0 => "me".into(),
            1 => format!("{}_usize", self.random.u8(..70)),
            2..5 if !self.counters.is_empty() => {
                format!("({} as usize)", self.pick(&self.counters.clone()))
            }
            _ => {
                let ty = self.any_type();
                format!("({} as usize)", self.variable(ty))
            }
        }
    }

    pub fn condition(&mut self) -> String {
        match self.random.u8(..8) {
            0 => format!("me == {}", self.random.u8(..33)),
            1 => format!("{} % 3 != 0", self.index()),
            2 => {
                format!("({} {} {})", self.condition(), self.pick(&["&&", "||"]), self.condition())
            }
            _ => {
                let ty = self.any_type();
                let operator = self.pick(&["<", "<=", ">", ">=", "<", ">", "==", "!="]);
                format!("{} {operator} {}", self.variable(ty), self.leaf(ty))
            }
        }
    }
}
