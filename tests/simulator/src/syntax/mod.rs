//! PTX as it is written, with the names of registers, variables and labels resolved.

mod declarations;
mod statements;
mod tokens;

pub use self::declarations::parse;
use crate::types::{Space, Type};

#[derive(Default)]
pub struct Image<'a> {
    /// The `8.0` of `.version 8.0`.
    pub version: &'a str,
    /// The 90 of `.target sm_90`.
    pub target: u32,
    /// Whether it is one like `sm_90a`, which no later processor runs.
    pub is_specific: bool,
    /// Of every space and scope.
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub space: Space,
    pub element: Type,
    pub bytes: usize,
    pub align: usize,
    pub is_extern: bool,
    pub values: Vec<InitialValue<'a>>,
}

/// One element of an initialiser: `5`, `table+8`, `generic(table)` or `0xFF00(generic(table))`.
pub struct InitialValue<'a> {
    pub value: Operand<'a>,
    pub is_generic: bool,
    pub mask: u64,
}

#[derive(Default)]
pub struct Function<'a> {
    pub name: &'a str,
    pub is_entry: bool,
    /// These three are indices of variables.
    pub parameters: Vec<usize>,
    pub results: Vec<usize>,
    pub declared: Vec<usize>,
    pub required_threads: Option<[u32; 3]>,
    pub max_threads: Option<[u32; 3]>,
    pub max_registers: Option<u32>,
    pub cluster: Option<[u32; 3]>,
    /// The width of each register.
    pub register_bits: Vec<u32>,
    pub statements: Vec<Statement<'a>>,
    /// One more than the highest label.
    pub labels: usize,
}

#[derive(Clone)]
pub struct Statement<'a> {
    pub line: u32,
    /// The labels that stand before it.
    pub labels: Vec<usize>,
    pub guard: Option<Operand<'a>>,
    pub name: &'a str,
    pub modifiers: Vec<&'a str>,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Operand<'a> {
    Register(usize),
    /// Its address, plus an offset.
    Variable(usize, u64),
    Label(usize),
    /// A function or a special register.
    Name(&'a str),
    Integer(u64),
    Single(u32),
    Double(u64),
    /// `_`
    Sink,
    /// `!p`
    Not(Box<Self>),
    /// `{a, b}`, `(a, b)`, `a|b`, `[texture, point]`, the halves of a 128-bit register, or a table of labels.
    List(Vec<Self>),
    /// `[base+offset]`
    Address(Box<Self>, u64),
}

impl Operand<'_> {
    /// Calls `visit` with each operand in this one that has no parts.
    pub fn leaves(&self, visit: &mut impl FnMut(&Self)) {
        match self {
            Self::Not(inner) | Self::Address(inner, _) => inner.leaves(visit),
            Self::List(items) => items.iter().for_each(|item| item.leaves(visit)),
            _ => visit(self),
        }
    }

    /// A literal as a value of `ty`.
    pub fn literal(&self, ty: Type) -> Option<u64> {
        Some(match *self {
            Self::Single(bits) if ty == Type::F64 => f64::from(f32::from_bits(bits)).to_bits(),
            Self::Double(bits) if ty == Type::F32 => (f64::from_bits(bits) as f32).to_bits().into(),
            Self::Single(bits) => bits.into(),
            Self::Integer(bits) if ty == Type::PREDICATE => (bits != 0).into(),
            Self::Integer(bits) | Self::Double(bits) => bits,
            _ => return None,
        })
    }
}

impl Statement<'_> {
    /// Calls `visit` with each register and whether it is written. Those that are read come first.
    /// The sums of a `wgmma` count as read.
    pub fn registers(&self, mut visit: impl FnMut(usize, bool)) {
        let has_result = match self.name {
            "bar" | "barrier" => self.modifiers.contains(&"red"),
            "brx" | "cp" | "nanosleep" | "wgmma" => false,
            _ => !matches!(self.operands.first(), None | Some(Operand::Address(..))),
        };
        let (results, sources) = self.operands.split_at(has_result.into());
        let sources = sources.iter().chain(&self.guard).map(|operand| (operand, false));
        for (operand, is_written) in sources.chain(results.iter().map(|operand| (operand, true))) {
            operand.leaves(&mut |leaf| {
                if let Operand::Register(register) = *leaf {
                    visit(register, is_written);
                }
            });
        }
    }
}
