//! Functions and their blocks.

use std::iter::successors;
use std::marker::PhantomData;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::machine::HOST_INTRINSICS;
use super::{Builder, Context, Opcode, UNNAMED, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'c> {
    pub(super) raw: LLVMBasicBlockRef,
    context: PhantomData<&'c Context>,
}

/// Functions.
impl<'c> Value<'c> {
    pub fn parameter(self, index: usize) -> Self {
        Self::new(ffi!(LLVMGetParam(self.raw, index as u32)))
    }

    pub fn parameters(self) -> Vec<Self> {
        (0..ffi!(LLVMCountParams(self.raw)) as usize).map(|index| self.parameter(index)).collect()
    }

    /// The blocks, from the entry.
    pub fn blocks(self) -> Vec<Block<'c>> {
        let first = Block::maybe(ffi!(LLVMGetFirstBasicBlock(self.raw)));
        successors(first, |block| Block::maybe(ffi!(LLVMGetNextBasicBlock(block.raw)))).collect()
    }

    pub fn instructions(self) -> Vec<Self> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn first_instruction(self) -> Self {
        Self::new(ffi!(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(self.raw))))
    }

    /// The calls in this function.
    pub fn calls(self) -> Vec<Self> {
        self.instructions().into_iter().filter(|instruction| instruction.is_call()).collect()
    }

    /// The direct calls to this function.
    pub fn call_sites(self) -> Vec<Self> {
        let mut calls = self.users();
        calls.retain(|user| user.is_call() && user.callee() == self);
        // A call that also passes the function uses it twice.
        let mut seen = std::collections::HashSet::new();
        calls.retain(|&call| seen.insert(call));
        calls
    }

    /// Whether this function is used in another way than by being called.
    pub fn is_address_taken(self) -> bool {
        self.users().len() > self.call_sites().len()
    }

    /// Whether this is one of LLVM's intrinsics, and not one of the host's back end alone.
    pub fn is_portable_intrinsic(self) -> bool {
        let name = self.name();
        name.strip_prefix("llvm.").is_some_and(|rest| !rest.starts_with(HOST_INTRINSICS))
    }

    pub fn add_block(self) -> Block<'c> {
        Block::new(ffi!(LLVMAppendBasicBlockInContext(self.raw_context(), self.raw, UNNAMED)))
    }

    /// Takes the body and the debug info of `source`, which keeps its parameters.
    pub fn take_body(self, source: Self) {
        use llvm_sys::debuginfo::{LLVMGetSubprogram, LLVMSetSubprogram};
        for block in source.blocks() {
            ffi!(LLVMRemoveBasicBlockFromParent(block.raw));
            ffi!(LLVMAppendExistingBasicBlock(self.raw, block.raw));
        }
        ffi!(LLVMSetSubprogram(self.raw, LLVMGetSubprogram(source.raw)));
        ffi!(LLVMSetSubprogram(source.raw, std::ptr::null_mut()));
    }

    pub fn remove_personality(self) {
        ffi!(LLVMSetPersonalityFn(self.raw, std::ptr::null_mut()));
    }

    /// Gives this function, or this call, the default calling convention.
    pub fn reset_calling_convention(self) {
        if self.is_function() {
            ffi!(LLVMSetFunctionCallConv(self.raw, 0));
        } else {
            ffi!(LLVMSetInstructionCallConv(self.raw, 0));
        }
    }
}

impl<'c> Block<'c> {
    pub(super) fn new(raw: LLVMBasicBlockRef) -> Self {
        Self::maybe(raw).expect("LLVM returned a block")
    }

    fn maybe(raw: LLVMBasicBlockRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, context: PhantomData })
    }

    pub(super) fn as_value(self) -> Value<'c> {
        Value::new(ffi!(LLVMBasicBlockAsValue(self.raw)))
    }

    pub fn instructions(self) -> Vec<Value<'c>> {
        successors(Value::maybe(ffi!(LLVMGetFirstInstruction(self.raw))), |it| it.next()).collect()
    }

    pub fn terminator(self) -> Value<'c> {
        Value::new(ffi!(LLVMGetBasicBlockTerminator(self.raw)))
    }

    pub fn successors(self) -> Vec<Self> {
        let terminator = self.terminator().raw;
        let count = ffi!(LLVMGetNumSuccessors(terminator));
        (0..count).map(|index| Self::new(ffi!(LLVMGetSuccessor(terminator, index)))).collect()
    }

    /// Each block that can jump here, once.
    pub fn predecessors(self) -> Vec<Self> {
        let mut seen = std::collections::HashSet::new();
        self.as_value()
            .users()
            .into_iter()
            .map(Value::block)
            .filter(|&it| seen.insert(it))
            .collect()
    }

    /// Keeps LLVM from merging this block into the one before it. No code uses the address.
    pub fn take_address(self) {
        ffi!(LLVMBlockAddress(LLVMGetBasicBlockParent(self.raw), self.raw));
    }

    /// Makes the edges from this block to `old` lead to `new`. No phi is updated.
    pub fn redirect(self, old: Self, new: Self) {
        for (index, _) in (0..).zip(self.successors()).filter(|&(_, successor)| successor == old) {
            ffi!(LLVMSetSuccessor(self.terminator().raw, index, new.raw));
        }
    }
}

/// Instructions.
impl<'c> Value<'c> {
    /// Moves what precedes this instruction into a new block that jumps here, and returns that.
    pub fn split_before(self) -> Block<'c> {
        let tail = self.block();
        let head =
            Block::new(ffi!(LLVMInsertBasicBlockInContext(self.raw_context(), tail.raw, UNNAMED)));
        tail.predecessors().into_iter().for_each(|from| from.redirect(tail, head));
        let builder = Builder::at_end(head);
        for instruction in tail.instructions().into_iter().take_while(|&earlier| earlier != self) {
            builder.take(instruction);
        }
        builder.jump(tail);
        head
    }

    /// What this value, used in `to`, is on the edge from `from`. `None` if `to` computes it.
    pub fn on_edge(self, from: Block<'c>, to: Block<'c>) -> Option<Self> {
        if !self.is_instruction() || self.block() != to {
            return Some(self);
        }
        let incoming = if self.opcode() == Opcode::Phi { self.incoming() } else { Vec::new() };
        incoming.into_iter().find(|&(_, block)| block == from).map(|(value, _)| value)
    }

    /// The values of a phi, each with the block that it comes from.
    pub fn incoming(self) -> Vec<(Self, Block<'c>)> {
        let blocks = (0..).map(|edge| Block::new(ffi!(LLVMGetIncomingBlock(self.raw, edge))));
        self.operands().zip(blocks).collect()
    }

    pub fn add_incoming(self, mut value: Self, mut from: Block<'c>) {
        ffi!(LLVMAddIncoming(self.raw, &mut value.raw, &mut from.raw, 1));
    }

    /// The first instruction from this one on that is not an `alloca`.
    pub fn skip_allocas(self) -> Self {
        let mut onward = successors(Some(self), |instruction| instruction.next());
        onward.find(|it| it.opcode() != Opcode::Alloca).expect("a block has a terminator")
    }
}
