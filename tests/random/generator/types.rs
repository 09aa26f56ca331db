//! The number types of a random kernel.

use std::fmt;

use fastrand::Rng;

/// A primitive type, by name.
#[derive(Clone, Copy, PartialEq)]
pub struct Type(&'static str);

impl Type {
    /// Three different types: few enough that values flow between them often.
    pub fn choose(random: &mut Rng) -> Vec<Self> {
        let mut names =
            ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "u128", "i128", "f32", "f64"];
        random.shuffle(&mut names);
        names.into_iter().take(3).map(Self).collect()
    }

    pub fn is_float(self) -> bool {
        self.0.starts_with('f')
    }

    pub fn literal(self, random: &mut Rng) -> String {
        match random.u8(..8) {
            0 => format!("{self}::MAX"),
            1 => format!("{self}::MIN"),
            2 | 3 => format!("{}_{self}", random.u8(..4)),
            _ if self.is_float() => format!("({:?}_{self})", random.f64() * 20.0 - 10.0),
            _ => format!("({}_u128 as {self})", random.u128(..) >> random.u32(..128)),
        }
    }

    /// A value of this type from the `u64` expression `word`.
    pub fn decode(self, word: &str) -> String {
        match self.0 {
            "f32" | "f64" => format!("({word} as i32 as {self} / 1000.0)"),
            "u128" | "i128" => format!("(widen({word}) as {self})"),
            _ => format!("({word} as {self})"),
        }
    }

    /// A `u64` that depends on each bit of `value`, but for a NaN's.
    pub fn encode(self, value: &str) -> String {
        match self.0 {
            "f32" | "f64" => format!("float_bits({value} as f64)"),
            "u128" | "i128" => format!("narrow({value} as u128)"),
            _ => format!("({value} as u64)"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}
