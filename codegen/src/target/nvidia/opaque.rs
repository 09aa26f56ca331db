//! An instruction that LLVM passes on as it is written, and combines with nothing.

use crate::llvm::{AttributeLoc, Builder, Value};

/// Applies PTX that sets `$0` from `$1` alone. Both are `i32`, `f32` or `f64`.
pub fn apply<'c>(builder: &Builder<'c>, text: &str, operand: Value<'c>) -> Value<'c> {
    let ty = operand.ty();
    let constraints = match (ty.is_float(32), ty.is_float(64)) {
        (true, _) => "=f,f",
        (_, true) => "=d,d",
        _ => "=r,r",
    };
    let result = builder.assembly(text, constraints, ty.function(&[ty]), &[operand]);
    result.add_attributes(AttributeLoc::Function, &["memory", "nounwind", "willreturn"]);
    result
}
