//! A zero that the back end cannot see through, with which the workarounds hide what it would misuse.
//!
//! It is in a scalar register, so a value that all lanes share stays one.

use crate::analysis::comparisons::Sign;
use crate::llvm::{Builder, Module, Opcode, Type, Value};
use crate::transforms::libraries::inline_from;

const ZERO: &str = "kernite.opaque_zero";

const DEFINITION: &str = r#"
define i32 @kernite.opaque_zero() {
  %zero = call i32 asm "s_mov_b32 $0, 0", "=s"() nounwind willreturn memory(none)
  ret i32 %zero
}"#;

/// A zero of the integer type `ty`, of which no bit is known, for `user`.
pub fn zero<'c>(module: &Module<'c>, ty: Type<'c>, user: Value<'c>) -> Value<'c> {
    let source = module.declare(ZERO, module.context.int(32).function(&[]));
    let start = user.function().first_instruction().skip_allocas();
    let builder = Builder::before(start).located_at(user);
    builder.resize(builder.call(source, &[]), ty, Sign::Signed)
}

/// Leaves `user` knowing nothing of its operand `index`, a number or a vector of them. That costs
/// one instruction a word.
pub fn hide_operand<'c>(module: &Module<'c>, user: Value<'c>, index: usize) {
    let (builder, ty) = (Builder::before(user), user.operand(index).ty());
    let integer = if ty.is_int_type() { ty } else { module.context.int(8 * module.size_of(ty)) };
    let bits = builder.cast(Opcode::BitCast, user.operand(index), integer);
    let hidden = builder.binary(Opcode::Xor, bits, zero(module, integer, user));
    user.set_operand(index, builder.cast(Opcode::BitCast, hidden, ty));
}

/// Makes each zero an instruction.
pub fn define(module: &Module) {
    if module.function(ZERO).is_some() {
        inline_from(module, DEFINITION).expect("the text is valid");
        module.run("always-inline").expect("the pipeline is valid");
    }
}
