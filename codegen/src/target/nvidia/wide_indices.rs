//! Keeps the back end from spending 64-bit instructions on indices that need fewer.

use super::opaque;
use crate::analysis::comparisons::{Comparison, Sign};
use crate::llvm::{Builder, Module, Opcode, Value};

/// Multiplies two words, or a loaded one and a constant, with `mul.wide`.
///
/// The back end finds that only within one block, and not once it has widened the load itself.
pub fn multiply_words(module: &Module) {
    let (byte, whole) = (module.context.int(8), module.context.int(64));
    for user in module.instructions() {
        let is_address = user.opcode() == Opcode::GetElementPtr && user.operand_count() == 2;
        let factors = match user.opcode() {
            Opcode::Mul => [user.operand(0), user.operand(1)],
            _ if is_address => [user.operand(1), whole.constant(module.size_of(user.indexing().0))],
            _ => continue,
        };
        let is_loaded_index = |it: Value| match it.opcode() {
            Opcode::ZExt => is_loaded(it.operand(0)),
            // `proof` leaves this for an index that has passed its check.
            Opcode::And => {
                it.operand(1).as_int() == Some(u32::MAX as usize)
                    && it.operand(0).opcode() == Opcode::Add
            }
            _ => false,
        };
        let is_missed = factors.into_iter().any(is_loaded_index) || !factors[1].is_constant();
        if is_missed && factors.into_iter().all(is_word) {
            let builder = Builder::before(user);
            let words = factors.map(|it| builder.cast(Opcode::Trunc, it, module.context.int(32)));
            let product = opaque::compute(&builder, "mul.wide.u32 $0, $1, $2;", whole, &words);
            user.replace(if is_address {
                builder.offset(byte, user.operand(0), product)
            } else {
                product
            });
        }
    }
}

/// No loop steps such a number, so the back end loses nothing if it cannot see the product.
fn is_loaded(value: Value) -> bool {
    let is_load = |it: Value| it.opcode() == Opcode::Load && it.operand(0).ty().space() != 0;
    is_load(value)
        || matches!(value.opcode(), Opcode::Phi | Opcode::Select) && value.operands().any(is_load)
}

/// Whether `value` has 64 bits, of which the upper 32 are zero. It must not be 1, which takes no product.
fn is_word(value: Value) -> bool {
    let fits = |it: Value| it.as_int().is_some_and(|it| (2..1 << 32).contains(&it));
    value.ty().bits() == Some(64)
        && match value.opcode() {
            Opcode::ZExt => value.operand(0).ty().bits() <= Some(32),
            Opcode::And => fits(value.operand(1)),
            _ => fits(value),
        }
}

/// Keeps `a < len && b < len` as two comparisons. The larger of two would take twice the instructions.
pub fn separate_comparisons(module: &Module) {
    let orders = |it: Value| {
        matches!(it.comparison(), Some((own, Sign::Unsigned)) if !matches!(own, Comparison::Equal | Comparison::Unequal))
            && it.operand(0).ty().bits() == Some(64)
    };
    for logic in module.instructions() {
        if [false, true].into_iter().any(|truth| logic.parts_that_are(truth).is_some())
            && logic.ty().bits() == Some(1)
            && let Some(test) = logic.operands().skip(1).find(|&it| orders(it))
        {
            let hidden = opaque::apply(&Builder::before(logic), "mov.pred $0, $1;", test);
            logic.replace_operand(test, hidden);
        }
    }
}
