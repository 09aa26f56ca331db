//! Walking over symbols, blocks and instructions, with one type for all values.

use inkwell::basic_block::BasicBlock;

use super::{Linkage, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'c>(pub(super) BasicBlock<'c>);

stands_for!(Block<'c>.0: BasicBlock<'c>);

impl<'c> Block<'c> {
    pub fn instructions(self) -> Vec<Value<'c>> {
        self.get_instructions().map(Value::new).collect()
    }

    /// An empty block, just before this one.
    pub fn add_before(self) -> Self {
        Self(self.get_context().prepend_basic_block(*self, ""))
    }

    pub fn terminator(self) -> Value<'c> {
        Value::new(self.get_terminator().expect("the block is complete"))
    }
}

impl<'c> Value<'c> {
    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    /// The value of an integer constant of up to 64 bits.
    pub fn as_int(self) -> Option<usize> {
        Some(self.ty().is_int_type().then(|| self.as_integer().get_zero_extended_constant())??
            as usize)
    }

    /// The alignment of a variable, an `alloca`, a load or a store.
    pub fn align(self) -> usize {
        let of_instruction = || self.as_instruction().get_alignment().expect("it is an access");
        (if self.is_symbol() { self.as_global().get_alignment() } else { of_instruction() }).max(1)
            as usize
    }

    /// The type of a variable's value, or a function's signature.
    pub fn value_type(self) -> Type<'c> {
        Type(self.as_global().get_value_type())
    }

    pub fn initializer(self) -> Option<Self> {
        self.as_global().get_initializer().map(Self::new)
    }

    pub fn is_declaration(self) -> bool {
        self.as_global().is_declaration()
    }

    pub fn is_internal(self) -> bool {
        matches!(self.as_global().get_linkage(), Linkage::Internal | Linkage::Private)
    }
}

/// Functions.
impl<'c> Value<'c> {
    pub fn parameters(self) -> Vec<Self> {
        self.as_function().get_param_iter().map(Self::new).collect()
    }

    /// The blocks, from the entry.
    pub fn blocks(self) -> Vec<Block<'c>> {
        self.as_function().get_basic_block_iter().map(Block).collect()
    }

    pub fn instructions(self) -> Vec<Self> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn add_block(self) -> Block<'c> {
        Block(self.context().append_basic_block(self.as_function(), ""))
    }
}

/// Instructions.
impl<'c> Value<'c> {
    pub fn set_operand(self, index: usize, value: Self) {
        assert!(self.as_instruction().set_operand(index as u32, value));
    }

    pub fn block(self) -> Block<'c> {
        Block(self.as_instruction().get_parent().expect("it is in a block"))
    }

    /// The function that this instruction is in.
    pub fn function(self) -> Self {
        Self::new(self.block().get_parent().expect("it is in a function"))
    }

    pub fn next(self) -> Option<Self> {
        self.as_instruction().get_next_instruction().map(Self::new)
    }

    /// The values of a phi, each with the block that it comes from.
    pub fn incoming(self) -> Vec<(Self, Block<'c>)> {
        self.as_phi().get_incomings().map(|(value, from)| (Self::new(value), Block(from))).collect()
    }
}
