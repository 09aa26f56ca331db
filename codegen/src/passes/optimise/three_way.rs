//! Has `match a.cmp(&b)` branch on two comparisons. LLVM would compute -1, 0 or 1, and compare that.

use crate::llvm::{Builder, IntPredicate, Module, Opcode, Value};
use crate::support::failure::Result;

pub fn branch(module: &Module) -> Result<()> {
    let mut switches = module.instructions();
    switches.retain(|it| it.opcode() == Opcode::Switch && predicate(it.operand(0)).is_some());
    for &switch in &switches {
        let (ordering, head, tail) = (switch.operand(0), switch.split_before(), switch.block());
        let (a, b, ty) = (ordering.operand(0), ordering.operand(1), ordering.ty());
        let [other, less] = [(); 2].map(|()| tail.add_before());
        let at = |block| Builder::at_end(block).located_at(switch);
        head.terminator().erase();
        let greater = predicate(ordering).expect("it was chosen for that");
        at(head).branch(at(head).compare(greater, a, b), tail, other);
        at(other).branch(at(other).compare(IntPredicate::EQ, a, b), tail, less);
        at(less).jump(tail);
        let ways = [(1, head), (0, other), (usize::MAX, less)];
        let ways = ways.map(|(number, from)| (ty.constant(number), from));
        switch.set_operand(0, Builder::before(switch).phi(ty, &ways));
    }
    if switches.is_empty() { Ok(()) } else { module.run("function(jump-threading)") }
}

/// The "greater than" of `value`, if that is a three-way comparison.
fn predicate(value: Value) -> Option<IntPredicate> {
    let kinds = [("llvm.ucmp.", IntPredicate::UGT), ("llvm.scmp.", IntPredicate::SGT)];
    kinds.into_iter().find(|(name, _)| value.is_call_to(name)).map(|(_, greater)| greater)
}
