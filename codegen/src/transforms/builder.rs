//! Making instructions.

use inkwell::values::BasicValueEnum;

use crate::analysis::comparisons::Sign;
use crate::llvm::{BasicValue, Block, Builder, IntPredicate, Opcode, Type, Value, made};

impl<'c> Builder<'c> {
    pub fn at_end(block: Block<'c>) -> Self {
        let builder = block.get_context().create_builder();
        builder.position_at_end(*block);
        Self(builder)
    }

    /// New instructions get the source location of `instruction`.
    pub fn before(instruction: Value<'c>) -> Self {
        let builder = Self::at_end(instruction.block());
        builder.position_before(&instruction.as_instruction());
        builder.located_at(instruction)
    }

    pub fn located_at(self, instruction: Value<'c>) -> Self {
        match instruction.as_instruction().get_debug_location() {
            Some(location) => self.set_current_debug_location(location),
            None => self.unset_current_debug_location(),
        }
        self
    }

    /// The first place in `function` where `value` can be used.
    pub fn after(value: Value<'c>, function: Value<'c>) -> Self {
        let first =
            if value.is_instruction() { value.next() } else { Some(function.first_instruction()) };
        Self::before(first.expect("a block has a terminator").skip_phis())
    }

    pub fn phi(&self, ty: Type<'c>, incoming: &[(Value<'c>, Block<'c>)]) -> Value<'c> {
        let phi = made(self.build_phi(ty.basic(), ""));
        incoming.iter().for_each(|&(value, from)| phi.add_incoming(value, from));
        phi
    }

    pub fn field(&self, structure: Value<'c>, index: usize) -> Value<'c> {
        made(self.build_extract_value(
            structure.as_basic_value_enum().into_struct_value(),
            index as u32,
            "",
        ))
    }

    pub fn structure(&self, ty: Type<'c>, fields: &[Value<'c>]) -> Value<'c> {
        fields.iter().zip(0..).fold(ty.poison(), |whole, (&field, index)| {
            let whole = whole.as_basic_value_enum().into_struct_value();
            made(self.build_insert_value(whole, field, index, "").map(|it| it.into_struct_value()))
        })
    }

    /// The address that is so many `bytes` after `pointer`.
    pub fn past(&self, pointer: Value<'c>, bytes: usize) -> Value<'c> {
        let context = pointer.context();
        let bytes = Value::new(context.i64_type().const_int(bytes as u64, false));
        self.offset(Type::new(context.i8_type()), pointer, bytes)
    }

    /// A `memcpy` between two places with one alignment.
    pub fn copy(&self, to: Value<'c>, from: Value<'c>, len: Value<'c>, align: usize) -> Value<'c> {
        let (to, from, align) = (to.as_pointer(), from.as_pointer(), align as u32);
        made(self.build_memcpy(to, align, from, align, len.as_integer()))
    }

    /// A `memset` to zero.
    pub fn clear(&self, to: Value<'c>, len: Value<'c>, align: usize) {
        let zero = to.context().i8_type().const_zero();
        made(self.build_memset(to.as_pointer(), align as u32, zero, len.as_integer()));
    }

    /// Extends or truncates an integer, or leaves it as it is.
    pub fn resize(&self, value: Value<'c>, ty: Type<'c>, sign: Sign) -> Value<'c> {
        let extension = if sign == Sign::Signed { Opcode::SExt } else { Opcode::ZExt };
        self.cast(if value.ty().bits() > ty.bits() { Opcode::Trunc } else { extension }, value, ty)
    }

    /// Applies `change`, which keeps the type, to a scalar or to each element of a vector.
    pub fn each_element(
        &self,
        value: Value<'c>,
        change: impl Fn(Value<'c>) -> Value<'c>,
    ) -> Value<'c> {
        let BasicValueEnum::VectorValue(old) = value.as_basic_value_enum() else {
            return change(value);
        };
        Value::new((0..old.get_type().get_size()).fold(old, |vector, index| {
            let index = value.context().i32_type().const_int(index.into(), false);
            let new = change(made(self.build_extract_element(old, index, "")));
            self.build_insert_element(vector, new, index, "").expect("the builder has a position")
        }))
    }

    /// A copy of `instruction`, with its flags and attributes, whose first operands are `operands`.
    pub fn add_copy(&self, instruction: Value<'c>, operands: &[Value<'c>]) -> Value<'c> {
        let copy = Value::new(instruction.as_instruction().explicit_clone());
        self.insert_instruction(&copy.as_instruction(), None);
        operands.iter().enumerate().for_each(|(index, &value)| copy.set_operand(index, value));
        copy
    }

    pub fn call(&self, function: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        self.call_through(function.value_type(), function, arguments)
    }

    pub fn call_through(
        &self,
        signature: Type<'c>,
        callee: Value<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let arguments = Vec::from_iter(arguments.iter().map(|it| it.as_basic_value_enum().into()));
        made(self.build_indirect_call(
            signature.into_function_type(),
            callee.as_pointer(),
            &arguments,
            "",
        ))
    }

    /// Runs inline assembly that has effects, which LLVM does not remove.
    pub fn assembly(
        &self,
        text: &str,
        constraints: &str,
        signature: Type<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let (ty, text, operands) =
            (signature.into_function_type(), text.into(), constraints.into());
        let callee =
            ty.get_context().create_inline_asm(ty, text, operands, true, false, None, false);
        self.call_through(signature, Value::new(callee), arguments)
    }

    pub fn alloca(&self, ty: Type<'c>, align: usize) -> Value<'c> {
        aligned(made(self.build_alloca(ty.basic(), "")), align)
    }

    pub fn load(&self, ty: Type<'c>, pointer: Value<'c>, align: usize) -> Value<'c> {
        aligned(made(self.build_load(ty.basic(), pointer.as_pointer(), "")), align)
    }

    pub fn store(&self, value: Value<'c>, pointer: Value<'c>, align: usize) {
        aligned(made(self.build_store(pointer.as_pointer(), value)), align);
    }

    /// An operation on two numbers, which promises nothing.
    pub fn binary(&self, opcode: Opcode, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        made(self.build_binop(opcode, a, b, ""))
    }

    /// Leaves a value that has the type already as it is.
    pub fn cast(&self, opcode: Opcode, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        made(self.build_cast(opcode, value, ty.basic(), ""))
    }

    pub fn compare(&self, predicate: IntPredicate, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        made(self.build_int_compare(predicate, a.as_integer(), b.as_integer(), ""))
    }

    pub fn select(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        made(self.build_select(condition.as_integer(), yes, no, ""))
    }

    pub fn jump(&self, to: Block<'c>) {
        made(self.build_unconditional_branch(*to));
    }

    pub fn branch(&self, condition: Value<'c>, yes: Block<'c>, no: Block<'c>) {
        made(self.build_conditional_branch(condition.as_integer(), *yes, *no));
    }

    pub fn switch(&self, value: Value<'c>, cases: &[(usize, Block<'c>)], otherwise: Block<'c>) {
        let cases = cases.iter().map(|&(case, to)| (value.ty().constant(case).as_integer(), *to));
        made(self.build_switch(value.as_integer(), *otherwise, &Vec::from_iter(cases)));
    }

    /// Returns `value`, or nothing if there is none or its type is `void`.
    pub fn ret(&self, value: Option<Value<'c>>) {
        let value = value.filter(|value| !value.ty().is_void_type());
        made(self.build_return(value.as_ref().map(|value| value as _)));
    }
}

fn aligned(instruction: Value, align: usize) -> Value {
    instruction.as_instruction().set_alignment(align as u32).expect("it is a power of two");
    instruction
}
