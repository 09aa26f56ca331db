//! What all values have: a kind, a type, a name, operands and users.

use std::iter::successors;
use std::marker::PhantomData;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Context, Type, copy_text};

/// A function, a variable, a constant, a parameter or an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value<'c> {
    pub(super) raw: LLVMValueRef,
    context: PhantomData<&'c Context>,
}

macro_rules! kinds {
    ($($name:ident: $test:ident,)*) => {$(
        pub fn $name(self) -> bool {
            !ffi!($test(self.raw)).is_null()
        }
    )*};
}

impl<'c> Value<'c> {
    pub(super) fn new(raw: LLVMValueRef) -> Self {
        Self::maybe(raw).expect("LLVM returned a value")
    }

    pub(super) fn maybe(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, context: PhantomData })
    }

    pub(super) fn raw_context(self) -> LLVMContextRef {
        ffi!(LLVMGetValueContext(self.raw))
    }

    kinds! {
        is_function: LLVMIsAFunction,
        is_variable: LLVMIsAGlobalVariable,
        is_symbol: LLVMIsAGlobalValue,
        is_constant: LLVMIsAConstant,
        is_instruction: LLVMIsAInstruction,
        is_call: LLVMIsACallInst,
        is_assembly: LLVMIsAInlineAsm,
    }

    pub fn ty(self) -> Type<'c> {
        Type::new(ffi!(LLVMTypeOf(self.raw)))
    }

    pub fn name(self) -> String {
        let mut len = 0;
        let start = ffi!(LLVMGetValueName2(self.raw, &mut len));
        copy_text(start, len)
    }

    /// If the name is taken, it gets a suffix.
    pub fn set_name(self, name: &str) {
        ffi!(LLVMSetValueName2(self.raw, name.as_ptr().cast(), name.len()));
    }

    /// The alignment of a variable, an `alloca`, a load or a store.
    pub fn align(self) -> usize {
        ffi!(LLVMGetAlignment(self.raw)).max(1) as usize
    }

    pub fn set_align(self, align: usize) {
        ffi!(LLVMSetAlignment(self.raw, align as u32));
    }

    pub fn operand(self, index: usize) -> Self {
        Self::new(ffi!(LLVMGetOperand(self.raw, index as u32)))
    }

    pub fn operand_count(self) -> usize {
        ffi!(LLVMGetNumOperands(self.raw)) as usize
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn set_operand(self, index: usize, value: Self) {
        ffi!(LLVMSetOperand(self.raw, index as u32, value.raw));
    }

    /// The user of each use of this value, which is not a plain number.
    pub fn users(self) -> Vec<Self> {
        let present = |raw: LLVMUseRef| (!raw.is_null()).then_some(raw);
        let first = present(ffi!(LLVMGetFirstUse(self.raw)));
        let uses = successors(first, |&raw| present(ffi!(LLVMGetNextUse(raw))));
        uses.map(|raw| Self::new(ffi!(LLVMGetUser(raw)))).collect()
    }

    pub fn replace_uses(self, replacement: Self) {
        ffi!(LLVMReplaceAllUsesWith(self.raw, replacement.raw));
    }

    /// Deletes an instruction, a function or a variable that has no uses.
    pub fn erase(self) {
        if self.is_function() {
            ffi!(LLVMDeleteFunction(self.raw));
        } else if self.is_variable() {
            ffi!(LLVMDeleteGlobal(self.raw));
        } else {
            ffi!(LLVMInstructionEraseFromParent(self.raw));
        }
    }

    /// Replaces the uses, and erases this value.
    pub fn replace(self, replacement: Self) {
        if !self.ty().is_void() {
            self.replace_uses(replacement);
        }
        self.erase();
    }
}
