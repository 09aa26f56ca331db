//! Makes one `redux` of the five shuffles with which a warp combines 32-bit integers.

use std::collections::HashSet;

use kernite_abi::intrinsic;

use crate::llvm::{AttributeLoc, Builder, Module, Opcode, Value};

/// The first processor that has it.
pub const SINCE: u16 = 80;

/// Whether [`fuse`] may find one, once the rounds are written out.
pub fn may_have(module: &Module) -> bool {
    let shuffles = module.calls_to(intrinsic::shuffle_xor);
    shuffles.into_iter().flat_map(Value::users).any(|user| operation(user).is_some())
}

pub fn fuse(module: &Module) {
    let word = module.context.int(32);
    let mut lasts = module.calls_to(intrinsic::shuffle_xor);
    lasts.retain(|it| it.operand(2).as_int() == Some(16));
    let mut functions = HashSet::new();
    for last in lasts {
        let (half, mut shuffles) = (last.operand(0), vec![last]);
        let Some(name) = operation(half) else { continue };
        let first = [8, 4, 2, 1].into_iter().try_fold(half, |combined, mask| {
            let (own, shuffle) =
                (operation(combined)? == name).then(|| round(combined, mask))??;
            shuffles.push(shuffle);
            Some(own)
        });
        // LLVM may have mixed the last round into what follows it, which only these two can undo.
        let inverse =
            [("add", Opcode::Sub), ("xor", Opcode::Xor)].into_iter().find(|it| it.0 == name);
        let is_whole = |user: Value| operation(user) == Some(name) && round(user, 16).is_some();
        let is_usable = inverse.is_some() || last.users().into_iter().all(is_whole);
        let in_one_block = shuffles.iter().all(|it| it.block() == last.block());
        let Some(first) = first.filter(|_| is_usable && in_one_block) else { continue };

        let (builder, name) = (Builder::before(last), format!("llvm.nvvm.redux.sync.{name}"));
        let redux = module.declare(&name, word.function(&[word; 2]));
        redux.add_attributes(AttributeLoc::Function, &["convergent"]);
        let total = builder.call(redux, &[first, word.constant(usize::MAX)]);
        if inverse.is_none() {
            last.users().into_iter().for_each(|whole| whole.replace_uses(total));
        }
        last.replace(inverse.map_or(total, |(_, opcode)| builder.binary(opcode, total, half)));
        // The earlier rounds go if nothing else needs them.
        for shuffle in &shuffles[1..] {
            shuffle.add_attributes(AttributeLoc::Function, &["memory", "nounwind", "willreturn"]);
        }
        functions.insert(total.function());
    }
    for function in functions {
        module.run_on(function, "instcombine<no-verify-fixpoint>").expect("the pipeline is valid");
    }
}

/// The name that `redux` has for what `value` computes.
fn operation(value: Value) -> Option<&'static str> {
    let extremes = [("umin", "umin"), ("umax", "umax"), ("smin", "min"), ("smax", "max")];
    let is_call_to = |&(own, _): &(&str, _)| value.is_call_to(&format!("llvm.{own}.i32"));
    match (value.is_instruction() && value.ty().bits() == Some(32)).then(|| value.opcode())? {
        Opcode::Add => Some("add"),
        Opcode::And => Some("and"),
        Opcode::Or => Some("or"),
        Opcode::Xor => Some("xor"),
        _ => extremes.into_iter().find(is_call_to).map(|(_, name)| name),
    }
}

/// The two operands of `combined`, if they are a value and its shuffle by `mask`.
fn round(combined: Value, mask: usize) -> Option<(Value, Value)> {
    let (a, b) = (combined.operand(0), combined.operand(1));
    [(a, b), (b, a)].into_iter().find(|&(own, shuffle)| {
        shuffle.is_call_to(intrinsic::shuffle_xor)
            && (shuffle.operand(0), shuffle.operand(2).as_int()) == (own, Some(mask))
    })
}
