//! Finds all that reads or writes a local variable, and which of its bytes each may reach.

use std::collections::HashSet;
use std::ops::Range;

use crate::analysis::dominance::Dominators;
use crate::analysis::ranges::least;
use crate::llvm::{Block, Builder, Module, Opcode, Value};

/// How many phis and selects a pointer is followed through.
const MOST_CHOICES: usize = 2;

pub struct Variable<'a, 'c> {
    pub module: &'a Module<'c>,
    pub dominators: &'a Dominators<'c>,
    pub alloca: Value<'c>,
    pub size: usize,
    pub accesses: Vec<Access<'c>>,
    /// Whether an address in it is compared with another.
    pub is_compared: bool,
}

/// A load, a store, or one side of a `memset`, a `memcpy` or a `memmove`.
pub struct Access<'c> {
    pub instruction: Value<'c>,
    /// Which operand is the pointer.
    pub operand: usize,
    pub writes: bool,
    /// `usize::MAX` if that varies.
    pub bytes: usize,
    /// `None` if the pointer is chosen among several.
    pub offset: Option<Offset<'c>>,
}

/// A number of bytes: `constant`, and each index times its stride. Only with a stride that is a power of
/// two can a product wrap.
#[derive(Default)]
pub struct Offset<'c> {
    pub constant: i64,
    pub indices: Vec<(Value<'c>, i64)>,
}

impl<'c> Offset<'c> {
    /// The greatest number that divides each stride of all these, or 0 if none varies.
    pub fn common_stride<'o>(offsets: impl IntoIterator<Item = &'o Self>) -> u64
    where
        'c: 'o,
    {
        fn gcd(a: u64, b: u64) -> u64 {
            if b == 0 { a } else { gcd(b, a % b) }
        }
        offsets
            .into_iter()
            .flat_map(|it| &it.indices)
            .fold(0, |common, it| gcd(common, it.1 as u64))
    }

    /// Its value, in 32 bits.
    pub fn compute(&self, module: &Module<'c>, builder: &Builder<'c>) -> Value<'c> {
        let word = module.context.int(32);
        self.indices.iter().fold(word.constant(self.constant as usize), |sum, &(index, stride)| {
            let index = builder.cast(Opcode::Trunc, index, word);
            let term = builder.binary(Opcode::Mul, index, word.constant(stride as usize));
            builder.binary(Opcode::Add, sum, term)
        })
    }
}

/// Lets a variable be used anywhere. Outside its life, it could share its memory with another.
pub fn forget_life(alloca: Value) {
    alloca.users().into_iter().filter(|it| it.is_call_to("llvm.lifetime.")).for_each(Value::erase);
}

impl<'c> Access<'c> {
    /// The bytes that it reaches, if they are always the same.
    pub fn fixed(&self) -> Option<Range<usize>> {
        let start = self.offset.as_ref().filter(|it| it.indices.is_empty())?.constant;
        let start = usize::try_from(start).ok().filter(|_| self.bytes != usize::MAX)?;
        Some(start..start.checked_add(self.bytes)?)
    }
}

impl<'a, 'c> Variable<'a, 'c> {
    /// `None` if its address escapes.
    pub fn new(
        module: &'a Module<'c>,
        alloca: Value<'c>,
        dominators: &'a Dominators<'c>,
    ) -> Option<Self> {
        let size = module.size_of(alloca.allocated_type()) * alloca.operand(0).as_int()?;
        let mut own =
            Self { module, dominators, alloca, size, accesses: Vec::new(), is_compared: false };
        let (mut pending, mut seen) = (vec![alloca], HashSet::new());
        while let Some(pointer) = pending.pop() {
            for user in pointer.users() {
                let places = user.operands().enumerate().filter(|&(_, it)| it == pointer);
                for (operand, _) in places.filter(|&(place, _)| seen.insert((user, place))) {
                    match user.opcode() {
                        Opcode::GetElementPtr | Opcode::Select | Opcode::Phi => pending.push(user),
                        Opcode::ICmp => own.is_compared = true,
                        _ if user.is_call_to("llvm.lifetime.") => {}
                        _ => own.accesses.push(own.access(user, operand)?),
                    }
                }
            }
        }
        Some(own)
    }

    /// LLVM deals with most other variables by itself.
    pub fn is_indexed(&self) -> bool {
        self.accesses.iter().any(|it| it.fixed().is_none())
    }

    fn access(&self, instruction: Value<'c>, operand: usize) -> Option<Access<'c>> {
        let (writes, bytes) = instruction.reach_through(self.module, operand)?;
        let bytes = bytes.unwrap_or(usize::MAX);
        let offset = self.offset_from_root(instruction.operand(operand));
        let offset = offset.and_then(|(root, offset)| (root == self.alloca).then_some(offset));
        Some(Access { instruction, operand, writes, bytes, offset })
    }

    /// The pointer that `pointer` is some steps from, and those steps.
    fn offset_from_root(&self, pointer: Value<'c>) -> Option<(Value<'c>, Offset<'c>)> {
        if pointer.opcode() != Opcode::GetElementPtr {
            return Some((pointer, Offset::default()));
        }
        let index = (pointer.operand_count() == 2).then(|| pointer.operand(1));
        let index = index.filter(|it| it.ty().bits() == Some(64))?;
        let (root, mut offset) = self.offset_from_root(pointer.operand(0))?;
        let stride = self.module.size_of(pointer.indexing().0) as i64;
        let may_wrap = || self.dominators.largest(index, pointer.block()) > u32::MAX.into();
        if stride == 0
            || !pointer.is_in_bounds()
                && !index.is_constant()
                && stride.count_ones() != 1
                && may_wrap()
        {
            return None;
        }
        match index.as_signed() {
            Some(number) => {
                offset.constant = offset.constant.checked_add(number.checked_mul(stride)?)?
            }
            None => offset.indices.push((index, stride)),
        }
        Some((root, offset))
    }

    /// The bytes that `access` may reach.
    pub fn extent(&self, access: &Access<'c>) -> Range<usize> {
        let (pointer, block) =
            (access.instruction.operand(access.operand), access.instruction.block());
        let bounded = self.starts(pointer, block, MOST_CHOICES).and_then(|[first, last]| {
            let end = usize::try_from(last).ok()?.saturating_add(access.bytes);
            Some(first.max(0) as usize..end.min(self.size))
        });
        bounded.unwrap_or(0..self.size)
    }

    /// The least and the most that the offset of `pointer` can be in `block`, through so many `choices`.
    fn starts(&self, pointer: Value<'c>, block: Block<'c>, choices: usize) -> Option<[i64; 2]> {
        let (root, Offset { constant, indices }) = self.offset_from_root(pointer)?;
        let ways = match root.opcode() {
            _ if root == self.alloca => Vec::new(),
            Opcode::Phi => root.incoming(),
            Opcode::Select => vec![(root.operand(1), block), (root.operand(2), block)],
            _ => return None,
        };
        let mut each =
            ways.into_iter().map(|(way, at)| self.starts(way, at, choices.checked_sub(1)?));
        let first = each.next().unwrap_or(Some([0; 2]))?;
        let [low, high] =
            each.try_fold(first, |[a, b], way| way.map(|[c, d]| [a.min(c), b.max(d)]))?;
        let last =
            indices.iter().try_fold(high.checked_add(constant)?, |sum, &(index, stride)| {
                let largest = self.dominators.largest(index, block);
                sum.checked_add(i64::try_from(largest).ok()?.checked_mul(stride)?)
            })?;
        // A negative index would be larger than any bound above.
        let first =
            indices.iter().try_fold(low.checked_add(constant)?, |sum, &(index, stride)| {
                sum.checked_add(i64::try_from(least(index)).ok()?.checked_mul(stride)?)
            })?;
        Some([first, last])
    }
}
