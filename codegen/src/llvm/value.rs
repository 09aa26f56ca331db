//! Walking over symbols, blocks and instructions, with one type for all values.

use inkwell::basic_block::BasicBlock;

use super::{BasicValue, GlobalVisibility, Linkage, Opcode, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'c>(pub(super) BasicBlock<'c>);

stands_for!(Block<'c>.0: BasicBlock<'c>);

impl<'c> Block<'c> {
    pub fn instructions(self) -> Vec<Value<'c>> {
        self.get_instructions().map(Value::new).collect()
    }

    pub fn terminator(self) -> Value<'c> {
        Value::new(self.get_terminator().expect("the block is complete"))
    }
}

impl<'c> Value<'c> {
    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    /// Replaces the uses, and erases this value.
    pub fn replace(self, replacement: Self) {
        if !self.ty().is_void_type() {
            self.replace_uses(replacement);
        }
        self.erase();
    }

    /// The value of a float constant.
    pub fn as_float(self) -> Option<f64> {
        let is_scalar = self.is_constant() && self.ty().is_float_type();
        Some(is_scalar.then(|| self.as_basic_value_enum().into_float_value().get_constant())??.0)
    }

    /// The value of an integer constant of up to 64 bits.
    pub fn as_int(self) -> Option<usize> {
        let is_scalar = self.is_integer_constant() && self.ty().is_int_type();
        Some(is_scalar.then(|| self.as_integer().get_zero_extended_constant())?? as usize)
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

    /// Also forgets the visibility, section and group that the host's linker wanted.
    pub fn set_linkage(self, linkage: Linkage) {
        self.as_global().set_visibility(GlobalVisibility::Default);
        self.as_global().set_linkage(linkage);
        if self.is_function() || self.is_variable() {
            self.remove_comdat();
            self.as_global().set_section(Some(""));
        }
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

    /// What a terminator tests, if it is a branch with two ways.
    pub fn condition(self) -> Option<Self> {
        (self.opcode() == Opcode::Br && self.operand_count() == 3).then(|| self.operand(0))
    }

    /// A function, a pointer or inline assembly.
    pub fn callee(self) -> Self {
        self.operand(self.operand_count() - 1)
    }

    pub fn arguments(self) -> Vec<Self> {
        self.operands().take(self.as_call().count_arguments() as usize).collect()
    }

    /// The values of a phi, each with the block that it comes from.
    pub fn incoming(self) -> Vec<(Self, Block<'c>)> {
        self.as_phi().get_incomings().map(|(value, from)| (Self::new(value), Block(from))).collect()
    }

    /// An empty block, just before this instruction's.
    pub fn add_block_before(self) -> Block<'c> {
        Block(self.context().prepend_basic_block(*self.block(), ""))
    }
}
