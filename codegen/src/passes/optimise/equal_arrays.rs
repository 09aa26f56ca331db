//! Compares short arrays for equality a word at a time, without a branch. `memcmp` goes by bytes.

use crate::analysis::comparisons::Comparison;
use crate::analysis::maths::PREFIX;
use crate::llvm::{Builder, Module, Opcode, Value};

const LONGEST: usize = 128;
const WORD: usize = 4;

pub fn compare_words(module: &Module) {
    let word = module.context.int(8 * WORD);
    for call in module.calls_to(&format!("{PREFIX}memcmp")) {
        let asks_if_zero = |user: Value| {
            matches!(user.comparison(), Some((Comparison::Equal | Comparison::Unequal, _)))
                && user.operand(1).is_null()
        };
        if let Some(len @ ..=LONGEST) = call.operand(2).as_int()
            && call.users().into_iter().all(asks_if_zero)
        {
            let builder = Builder::before(call);
            let differences = (0..len).step_by(WORD).map(|start| {
                let part = module.context.int(8 * WORD.min(len - start));
                let [a, b] = [0, 1]
                    .map(|side| builder.load(part, builder.past(call.operand(side), start), 1));
                builder.cast(Opcode::ZExt, builder.binary(Opcode::Xor, a, b), word)
            });
            call.replace(
                differences.fold(word.zero(), |all, it| builder.binary(Opcode::Or, all, it)),
            );
        }
    }
}
