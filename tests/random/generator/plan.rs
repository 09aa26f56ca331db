//! What a seed decides for its whole kernel.

use fastrand::Rng;

use crate::types::Type;

/// Each feature, and the percentage of kernels that have it.
const FEATURES: &[(&str, u8)] = &[
    ("guards", 40),
    ("methods", 25),
    ("floats", 15),
    ("wide", 10),
    ("control", 35),
    ("references", 33),
    ("arrays", 14),
    ("records", 9),
    ("sorts", 4),
    ("iterators", 10),
    ("calls", 14),
    ("dyn", 6),
    ("recursion", 5),
    ("barriers", 14),
    ("warps", 9),
    ("contention", 8),
    ("faults", 14),
    ("sized", 50),
    // These refine `references`.
    ("enums", 30),
    ("constant", 60),
    ("static", 40),
    ("local", 60),
    ("dynamic", 25),
];

pub struct Plan {
    pub tags: Vec<&'static str>,
    /// Few enough that values flow between them often. The first is that of the buffers' elements.
    pub types: Vec<Type>,
    pub threads: usize,
    pub statements: usize,
    /// The length of the local arrays.
    pub length: usize,
    /// The one operation on contended atomics, whose order then does not matter.
    pub commuting: &'static str,
}

pub fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

impl Plan {
    pub fn new(random: &mut Rng) -> Self {
        let features = FEATURES.iter().filter(|(_, percent)| random.u8(..100) < *percent);
        let mut tags = Vec::from_iter(features.map(|(name, _)| *name));
        // What references point at, and what records are.
        tags.push(pick(random, &["plain", "plain", "slots", "atomics"]));
        tags.push(pick(random, &["tuples", "structs", "pairs"]));

        let integers = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"];
        let mut types = vec![pick(random, &integers), pick(random, &integers[4..])];
        if tags.contains(&"wide") {
            types.push(pick(random, &["u128", "i128"]));
        }
        if tags.contains(&"floats") {
            types.extend([pick(random, &["f32", "f64"]), pick(random, &["f32", "f64"])]);
        }
        let is_large = random.u8(..16) == 0;
        // `core` sorts up to 20 elements by insertion.
        let lengths: &[usize] =
            if tags.contains(&"sorts") { &[7, 24, 40] } else { &[3, 4, 5, 8, 17] };
        Self {
            types: types.into_iter().map(Type).collect(),
            threads: pick(random, &[33, 64, 96]),
            statements: if is_large { random.usize(5..9) } else { random.usize(2..4) },
            length: pick(random, lengths),
            commuting: pick(random, &["add", "add", "sub", "min", "max", "and", "or", "xor"]),
            tags,
        }
    }

    pub fn has(&self, tag: &str) -> bool {
        self.tags.contains(&tag)
    }
}
