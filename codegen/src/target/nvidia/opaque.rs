//! An instruction that LLVM passes on as it is written, and combines with nothing.

use crate::llvm::{AttributeLoc, Builder, Type, Value};

/// Applies PTX that sets `$0` from `$1` alone. Both have one type.
pub fn apply<'c>(builder: &Builder<'c>, text: &str, operand: Value<'c>) -> Value<'c> {
    compute(builder, text, operand.ty(), &[operand])
}

/// Applies PTX that sets `$0` from the `operands` alone. Each is an `i1`, or has 32 or 64 bits.
pub fn compute<'c>(
    builder: &Builder<'c>,
    text: &str,
    result: Type<'c>,
    operands: &[Value<'c>],
) -> Value<'c> {
    let types = Vec::from_iter(operands.iter().map(|it| it.ty()));
    let classes = Vec::from_iter([result].iter().chain(&types).map(|ty| match ty.bits() {
        Some(1) => "b",
        Some(64) => "l",
        Some(_) => "r",
        None if ty.is_float(32) => "f",
        None => "d",
    }));
    let constraints = format!("={}", classes.join(","));
    let call = builder.assembly(text, &constraints, result.function(&types), operands);
    call.add_attributes(AttributeLoc::Function, &["memory", "nounwind", "willreturn"]);
    call
}
