//! Small questions about one instruction and its place.

use std::collections::HashSet;
use std::iter::successors;

use inkwell::values::AnyValue;

use crate::llvm::{AttributeLoc, Block, FastMathFlags, Module, Opcode, Type, Value};

impl<'c> Block<'c> {
    pub fn phis(self) -> Vec<Value<'c>> {
        let all = self.get_instructions().map(Value::new);
        all.take_while(|it| it.opcode() == Opcode::Phi).collect()
    }

    /// Each block that can jump here, once.
    pub fn predecessors(self) -> Vec<Self> {
        let mut seen = HashSet::new();
        let jumps = self.as_value().users().into_iter();
        jumps.map(Value::block).filter(|&it| seen.insert(it)).collect()
    }
}

impl<'c> Value<'c> {
    pub fn first_instruction(self) -> Self {
        let entry = self.as_function().get_first_basic_block();
        Self::new(entry.and_then(|it| it.get_first_instruction()).expect("it has a body"))
    }

    /// The first instruction from this one on that is not an `alloca`.
    pub fn skip_allocas(self) -> Self {
        let mut onward = successors(Some(self), |instruction| instruction.next());
        onward.find(|it| it.opcode() != Opcode::Alloca).expect("a block has a terminator")
    }

    /// The first instruction from this one on that is not a phi.
    pub fn skip_phis(self) -> Self {
        let mut onward = successors(Some(self), |instruction| instruction.next());
        onward.find(|it| it.opcode() != Opcode::Phi).expect("a block has a terminator")
    }

    /// What this value, used in `to`, is on the edge from `from`. `None` if `to` computes it.
    pub fn on_edge(self, from: Block<'c>, to: Block<'c>) -> Option<Self> {
        if !self.is_instruction() || self.block() != to {
            return Some(self);
        }
        let incoming = if self.opcode() == Opcode::Phi { self.incoming() } else { Vec::new() };
        incoming.into_iter().find(|&(_, block)| block == from).map(|(value, _)| value)
    }

    /// What a terminator tests, if it is a branch with two ways.
    pub fn condition(self) -> Option<Self> {
        (self.opcode() == Opcode::Br && self.operand_count() == 3).then(|| self.operand(0))
    }

    pub fn allocated_type(self) -> Type<'c> {
        Type::new(self.as_instruction().get_allocated_type().expect("it is an `alloca`"))
    }

    /// Which operand of a load, a store or an atomic operation is the pointer.
    pub fn pointer_index(self) -> usize {
        (self.opcode() == Opcode::Store).into()
    }

    /// Whether the back edge of a loop says how it is to be unrolled.
    pub fn limits_unrolling(self) -> bool {
        let description =
            self.as_instruction().get_metadata(self.context().get_kind_id("llvm.loop"));
        let mut properties =
            description.and_then(|it| it.get_node_values()).into_iter().flatten().skip(1);
        properties.any(|it| it.print_to_string().to_string().contains("llvm.loop.unroll."))
    }

    /// Whether a load or a store is neither atomic nor volatile.
    pub fn is_plain_access(self) -> bool {
        !self.is_atomic() && self.as_instruction().get_volatile() == Ok(false)
    }

    /// If `operand` is the address of a plain load, store, `memset`, `memcpy` or `memmove`: whether that
    /// writes there, and how many bytes unless that varies.
    pub fn reach_through(
        self,
        module: &Module<'c>,
        operand: usize,
    ) -> Option<(bool, Option<usize>)> {
        let is_block =
            ["llvm.memset.", "llvm.memcpy.", "llvm.memmove."].iter().any(|it| self.is_call_to(it));
        match self.opcode() {
            Opcode::Load if self.is_plain_access() => {
                Some((false, Some(module.reach_of(self.ty()))))
            }
            Opcode::Store if operand == 1 && self.is_plain_access() => {
                Some((true, Some(module.reach_of(self.operand(0).ty()))))
            }
            _ => (is_block && self.operand(3).is_null())
                .then(|| (operand == 0, self.operand(2).as_int())),
        }
    }

    /// The alignment that an access states for its address, or a call or a function for that argument.
    pub fn align_of(self, operand: usize) -> usize {
        if !self.is_call() && !self.is_function() {
            return self.align();
        }
        let stated = self.attribute(AttributeLoc::Param(operand as u32), "align");
        stated.map_or(1, |it| it.get_enum_value() as usize)
    }

    /// Whether a floating-point instruction has one of these liberties.
    pub fn allows(self, liberties: FastMathFlags) -> bool {
        self.as_instruction().get_fast_math_flags().is_ok_and(|own| own.intersects(liberties))
    }

    pub fn is_pointer_choice(self) -> bool {
        matches!(self.opcode(), Opcode::Phi | Opcode::Select) && self.ty().is_pointer_type()
    }

    /// Whether this is an `or` that stands for an addition.
    pub fn is_disjoint_or(self) -> bool {
        self.opcode() == Opcode::Or && self.as_instruction().get_disjoint_flag() == Ok(true)
    }

    /// Whether a sum, a difference or a product promises not to wrap, as an unsigned number.
    pub fn cannot_wrap(self) -> bool {
        self.is_instruction() && self.as_instruction().get_no_unsigned_wrap_flag() == Ok(true)
    }

    /// Whether a `getelementptr` instruction promises to stay within its variable.
    pub fn is_in_bounds(self) -> bool {
        self.as_instruction().get_in_bounds_flag() == Ok(true)
    }
}
