//! Keeps a `memmove` between two address spaces, as in `rows[i] = *local_or_constant_row`.
//!
//! LLVM 22 cannot compare the two addresses to choose a direction, and deletes the copy:
//! llvm/llvm-project#200469. LLVM 23 stops with an error instead, so it needs this too.

use crate::llvm::{Builder, Module, Opcode, Value};

/// The back end writes out the shorter ones.
const SHORTEST_LOOP: usize = 128;

pub fn keep_between_spaces(module: &Module) {
    let (context, generic) = (module.context, module.context.pointer());
    let mut moves = module.functions();
    moves.retain(|function| function.name().starts_with("llvm.memmove."));
    for call in moves.into_iter().flat_map(Value::call_sites) {
        let [to, from, len, is_volatile] = [0, 1, 2, 3].map(|index| call.operand(index));
        let share_a_space = to.ty() == from.ty() && (to.ty() != generic || base(to) == base(from));
        if share_a_space || len.as_int().is_some_and(|len| len < SHORTEST_LOOP) {
            continue;
        }
        // Without the `freeze`, the back end would find the spaces again.
        let builder = Builder::before(call);
        let [to, from] =
            [to, from].map(|it| builder.freeze(builder.cast(Opcode::AddrSpaceCast, it, generic)));
        let signature = context.void().function(&[generic, generic, len.ty(), is_volatile.ty()]);
        let name = format!("llvm.memmove.p0.p0.i{}", 8 * module.size_of(len.ty()));
        let function = module.declare(&name, signature);
        call.replace(builder.call(function, &[to, from, len, is_volatile]));
    }
}

fn base(pointer: Value) -> Value {
    if pointer.opcode() == Opcode::GetElementPtr { base(pointer.operand(0)) } else { pointer }
}
