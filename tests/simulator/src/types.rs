//! PTX's types and state spaces.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Bits,
    Unsigned,
    Signed,
    Float,
    BFloat,
    Predicate,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Type {
    pub kind: Kind,
    /// Of one element.
    pub bits: u32,
    /// Two elements in a register, as in `f16x2`.
    pub is_pair: bool,
}

impl Type {
    pub const PREDICATE: Self = Self::new(Kind::Predicate, 1);
    pub const U32: Self = Self::new(Kind::Unsigned, 32);
    pub const U64: Self = Self::new(Kind::Unsigned, 64);
    pub const F32: Self = Self::new(Kind::Float, 32);
    pub const F64: Self = Self::new(Kind::Float, 64);

    pub const fn new(kind: Kind, bits: u32) -> Self {
        Self { kind, bits, is_pair: false }
    }

    pub fn parse(name: &str) -> Option<Self> {
        let (element, is_pair) = name.strip_suffix("x2").map_or((name, false), |it| (it, true));
        let (kind, bits) = match element.split_at_checked(1)? {
            ("p", "red") => (Kind::Predicate, "1"),
            ("b", "f16") => (Kind::BFloat, "16"),
            ("b", bits @ ("8" | "16" | "32" | "64" | "128")) => (Kind::Bits, bits),
            ("u", bits @ ("8" | "16" | "32" | "64")) => (Kind::Unsigned, bits),
            ("s", bits @ ("8" | "16" | "32" | "64")) => (Kind::Signed, bits),
            ("f", bits @ ("16" | "32" | "64")) => (Kind::Float, bits),
            _ => return None,
        };
        (!is_pair || bits == "16").then_some(Self { kind, bits: bits.parse().ok()?, is_pair })
    }

    pub fn bytes(self) -> usize {
        self.bits as usize / 8 * (1 + usize::from(self.is_pair))
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::BFloat)
    }

    pub fn element(self) -> Self {
        Self { is_pair: false, ..self }
    }

    /// How an element is read from a register.
    pub fn width(self) -> Width {
        let mask = u64::MAX >> (64 - self.bits.min(64));
        Width { mask, sign: if self.kind == Kind::Signed { mask ^ mask >> 1 } else { 0 } }
    }
}

/// Every register has 64 bits here, and an instruction ignores those above its type.
#[derive(Clone, Copy)]
pub struct Width {
    pub mask: u64,
    /// The sign bit, or 0.
    pub sign: u64,
}

impl Width {
    #[inline(always)]
    pub fn extend(self, value: u64) -> u64 {
        self.rank(value).wrapping_sub(self.sign)
    }

    /// Orders as the values do.
    #[inline(always)]
    pub fn rank(self, value: u64) -> u64 {
        value & self.mask ^ self.sign
    }

    #[inline(always)]
    pub fn number(self, value: u64) -> i128 {
        i128::from(self.rank(value)) - i128::from(self.sign)
    }

    pub fn saturate(self, number: i128) -> u64 {
        number.clamp(-i128::from(self.sign), i128::from(self.mask - self.sign)) as u64
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Space {
    Generic,
    Global,
    Shared,
    Local,
    Const,
    Param,
    /// The shared memory of any block of the cluster.
    Cluster,
}

/// Above these bits, an address in a cluster has one more than a peer's rank, or 0 for the own block.
pub const SHARED_BITS: u32 = 24;

impl Space {
    pub fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "global" => Self::Global,
            "shared" | "shared::cta" => Self::Shared,
            "shared::cluster" => Self::Cluster,
            "local" => Self::Local,
            "const" => Self::Const,
            "param" | "param::entry" | "param::func" => Self::Param,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        ["generic", "global", "shared", "local", "const", "param", "shared::cluster"][self as usize]
    }

    /// The generic address of this space's address 0. No address of the host is as high.
    pub fn window(self) -> u64 {
        match self {
            Self::Generic | Self::Global => 0,
            Self::Cluster => Self::Shared.window(),
            _ => 1 << 48 | (self as u64) << 32,
        }
    }

    /// The space that a generic address lies in.
    pub fn of(address: u64) -> Self {
        let windows = [Self::Shared, Self::Local, Self::Const, Self::Param];
        let found = windows.into_iter().find(|space| space.window() >> 32 == address >> 32);
        match found {
            Some(Self::Shared) if address as u32 >> SHARED_BITS != 0 => Self::Cluster,
            _ => found.unwrap_or(Self::Global),
        }
    }
}
