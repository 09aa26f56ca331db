//! Making instructions.

use std::marker::PhantomData;

use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::*;

use super::{Block, Context, Opcode, Ordering, Type, UNNAMED, Value};

/// A place in a block where instructions are added.
pub struct Builder<'c> {
    pub(super) raw: LLVMBuilderRef,
    context: PhantomData<&'c Context>,
}

impl<'c> Builder<'c> {
    pub fn at_end(block: Block<'c>) -> Self {
        let raw = ffi!(LLVMCreateBuilderInContext(block.as_value().raw_context()));
        ffi!(LLVMPositionBuilderAtEnd(raw, block.raw));
        Self { raw, context: PhantomData }
    }

    /// New instructions get the source location of `instruction`.
    pub fn before(instruction: Value<'c>) -> Self {
        let builder = Self::at_end(instruction.block());
        ffi!(LLVMPositionBuilderBefore(builder.raw, instruction.raw));
        builder.located_at(instruction)
    }

    /// The first place in `function` where `value` can be used.
    pub fn after(value: Value<'c>, function: Value<'c>) -> Self {
        let first =
            if value.is_instruction() { value.next() } else { Some(function.first_instruction()) };
        let mut onward = std::iter::successors(first, |instruction| instruction.next());
        Self::before(
            onward.find(|it| it.opcode() != Opcode::Phi).expect("a block has a terminator"),
        )
    }

    /// New instructions get the source location of `instruction`.
    pub fn located_at(self, instruction: Value<'c>) -> Self {
        ffi!(LLVMSetCurrentDebugLocation2(self.raw, LLVMInstructionGetDebugLoc(instruction.raw)));
        self
    }

    /// Moves an instruction here.
    pub fn take(&self, instruction: Value<'c>) {
        ffi!(LLVMInstructionRemoveFromParent(instruction.raw));
        ffi!(LLVMInsertIntoBuilder(self.raw, instruction.raw));
    }

    pub fn add_copy(&self, instruction: Value<'c>) -> Value<'c> {
        let copy = ffi!(LLVMInstructionClone(instruction.raw));
        ffi!(LLVMInsertIntoBuilder(self.raw, copy));
        Value::new(copy)
    }

    /// A copy of `call`, with its convention and attributes, that passes other `arguments`.
    pub fn call_like(&self, call: Value<'c>, arguments: &[Value<'c>]) {
        let copy = self.add_copy(call);
        arguments.iter().enumerate().for_each(|(index, &value)| copy.set_operand(index, value));
    }

    pub fn call(&self, function: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        self.call_through(function.value_type(), function, arguments)
    }

    /// Calls the function that `callee` points to.
    pub fn call_through(
        &self,
        signature: Type<'c>,
        callee: Value<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let (start, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        Value::new(ffi!(LLVMBuildCall2(self.raw, signature.raw, callee.raw, start, count, UNNAMED)))
    }

    /// Runs inline assembly that has effects, which LLVM does not remove.
    pub fn assembly(
        &self,
        text: &str,
        constraints: &str,
        signature: Type<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let dialect = llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
        let (text, text_len) = (text.as_ptr().cast(), text.len());
        let (constraints, len) = (constraints.as_ptr().cast(), constraints.len());
        let callee = ffi!(LLVMGetInlineAsm(
            signature.raw,
            text,
            text_len,
            constraints,
            len,
            1,
            0,
            dialect,
            0
        ));
        let (start, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        Value::new(ffi!(LLVMBuildCall2(self.raw, signature.raw, callee, start, count, UNNAMED)))
    }

    pub fn field(&self, structure: Value<'c>, index: usize) -> Value<'c> {
        Value::new(ffi!(LLVMBuildExtractValue(self.raw, structure.raw, index as u32, UNNAMED)))
    }

    /// Applies `change`, which keeps the type, to a scalar or to each element of a vector.
    pub fn each_element(
        &self,
        value: Value<'c>,
        change: impl Fn(Value<'c>) -> Value<'c>,
    ) -> Value<'c> {
        if !value.ty().is_vector() {
            return change(value);
        }
        let index_type = Type::new(ffi!(LLVMInt32TypeInContext(value.raw_context())));
        (0..ffi!(LLVMGetVectorSize(value.ty().raw))).fold(value, |vector, index| {
            let index = index_type.constant(index as usize).raw;
            let old = ffi!(LLVMBuildExtractElement(self.raw, value.raw, index, UNNAMED));
            let new = change(Value::new(old)).raw;
            Value::new(ffi!(LLVMBuildInsertElement(self.raw, vector.raw, new, index, UNNAMED)))
        })
    }

    /// A relaxed atomic addition of floats.
    pub fn atomic_add(&self, cell: Value<'c>, value: Value<'c>) -> Value<'c> {
        let (add, relaxed) = (
            llvm_sys::LLVMAtomicRMWBinOp::LLVMAtomicRMWBinOpFAdd,
            Ordering::LLVMAtomicOrderingMonotonic,
        );
        Value::new(ffi!(LLVMBuildAtomicRMW(self.raw, add, cell.raw, value.raw, relaxed, 0)))
    }

    /// Stack memory, in the address space that the module's data layout gives it.
    pub fn alloca(&self, ty: Type<'c>, align: usize) -> Value<'c> {
        aligned(ffi!(LLVMBuildAlloca(self.raw, ty.raw, UNNAMED)), align)
    }

    pub fn load(&self, ty: Type<'c>, pointer: Value<'c>, align: usize) -> Value<'c> {
        aligned(ffi!(LLVMBuildLoad2(self.raw, ty.raw, pointer.raw, UNNAMED)), align)
    }

    pub fn store(&self, value: Value<'c>, pointer: Value<'c>, align: usize) {
        aligned(ffi!(LLVMBuildStore(self.raw, value.raw, pointer.raw)), align);
    }

    /// A `memcpy` between two places with one alignment.
    pub fn copy(&self, to: Value<'c>, from: Value<'c>, len: Value<'c>, align: usize) -> Value<'c> {
        let align = align as u32;
        Value::new(ffi!(LLVMBuildMemCpy(self.raw, to.raw, align, from.raw, align, len.raw)))
    }

    /// The address `index` elements of type `ty` past `pointer`.
    pub fn offset(&self, ty: Type<'c>, pointer: Value<'c>, index: Value<'c>) -> Value<'c> {
        let mut index = index.raw;
        Value::new(ffi!(LLVMBuildGEP2(self.raw, ty.raw, pointer.raw, &mut index, 1, UNNAMED)))
    }

    pub fn freeze(&self, value: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildFreeze(self.raw, value.raw, UNNAMED)))
    }

    /// Converts a pointer to another address space, or to an integer.
    pub fn cast_pointer(&self, pointer: Value<'c>, ty: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildPointerCast(self.raw, pointer.raw, ty.raw, UNNAMED)))
    }

    pub fn fence(&self, ordering: Ordering) -> Value<'c> {
        Value::new(ffi!(LLVMBuildFence(self.raw, ordering, 0, UNNAMED)))
    }

    pub fn phi(&self, incoming: &[(Value<'c>, Block<'c>)]) -> Value<'c> {
        let phi = self.open_phi(incoming[0].0.ty());
        incoming.iter().for_each(|&(value, from)| phi.add_incoming(value, from));
        phi
    }

    /// A phi that has no incoming values yet.
    pub fn open_phi(&self, ty: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildPhi(self.raw, ty.raw, UNNAMED)))
    }

    pub fn jump(&self, to: Block<'c>) {
        ffi!(LLVMBuildBr(self.raw, to.raw));
    }

    pub fn branch(&self, condition: Value<'c>, yes: Block<'c>, no: Block<'c>) {
        ffi!(LLVMBuildCondBr(self.raw, condition.raw, yes.raw, no.raw));
    }

    pub fn switch(&self, value: Value<'c>, cases: &[(usize, Block<'c>)], otherwise: Block<'c>) {
        let switch = ffi!(LLVMBuildSwitch(self.raw, value.raw, otherwise.raw, cases.len() as u32));
        for &(case, block) in cases {
            ffi!(LLVMAddCase(switch, value.ty().constant(case).raw, block.raw));
        }
    }

    /// Returns `value`, or nothing if there is none or its type is `void`.
    pub fn ret(&self, value: Option<Value<'c>>) {
        match value.filter(|value| !value.ty().is_void()) {
            Some(value) => ffi!(LLVMBuildRet(self.raw, value.raw)),
            None => ffi!(LLVMBuildRetVoid(self.raw)),
        };
    }

    pub fn unreachable(&self) {
        ffi!(LLVMBuildUnreachable(self.raw));
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.raw));
    }
}

fn aligned<'c>(raw: LLVMValueRef, align: usize) -> Value<'c> {
    let instruction = Value::new(raw);
    instruction.set_align(align);
    instruction
}
