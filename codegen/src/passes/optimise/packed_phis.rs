//! Gives each field its own phi, where a small struct goes round a loop as one integer.
//!
//! rustc passes such a struct so, and LLVM then takes it apart and puts it together in each turn.

use std::collections::{BTreeSet, HashSet};

use crate::analysis::comparisons::Sign::Unsigned;
use crate::analysis::flow::Flow;
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::support::failure::Result;

/// The fields of one phi can be packed again for the next.
const ROUNDS: usize = 3;

pub fn split(module: &Module) -> Result<()> {
    for function in module.definitions() {
        for _ in 0..ROUNDS {
            let carried = Flow::new(function).all_headers().into_iter().flat_map(|it| it.phis());
            let (mut phis, mut seen) =
                (Vec::from_iter(carried.flat_map(|it| it.operands().chain([it]))), HashSet::new());
            phis.retain(|&it| it.opcode() == Opcode::Phi && seen.insert(it));
            let cut = phis.into_iter().filter_map(|phi| edges(phi).map(|it| cut(module, phi, it)));
            if cut.count() == 0 {
                break;
            }
            module.run_on(function, "instcombine<no-verify-fixpoint>")?;
        }
    }
    Ok(())
}

/// The bits at which the fields of `phi` start, and its width, if it is packed and only taken apart.
fn edges(phi: Value) -> Option<Vec<usize>> {
    use Opcode::*;
    let (bits, users) = (phi.ty().bits()? as usize, phi.users());
    let takes_part = |user: &Value| match user.opcode() {
        LShr | AShr | Shl | And => user.operand(1).is_constant(),
        opcode => opcode == Trunc,
    };
    let passes_on = |user: &Value| matches!(user.opcode(), Phi | Select | Store);
    (users.iter().any(takes_part) && users.iter().all(|it| takes_part(it) || passes_on(it)))
        .then_some(())?;

    let (mut edges, mut pending) = (
        BTreeSet::from([0, bits]),
        Vec::from_iter(phi.operands().filter(|it| it.is_disjoint_or())),
    );
    let mut is_packed = false;
    while let Some(part) = pending.pop() {
        if part.is_disjoint_or() {
            pending.extend(part.operands());
            continue;
        }
        let shift = (part.opcode() == Shl).then(|| part.operand(1).as_int()).flatten();
        let field = if shift.is_some() { part.operand(0) } else { part };
        if field.opcode() == ZExt {
            let (start, width) = (shift.unwrap_or(0), field.operand(0).ty().bits()? as usize);
            edges.extend([start, bits.min(start + width.next_multiple_of(8))]);
            is_packed = true;
        }
    }
    let shifts = users.iter().filter(|it| matches!(it.opcode(), LShr | AShr));
    edges.extend(shifts.filter_map(|it| it.operand(1).as_int()));
    let are_bytes = edges.iter().all(|&it| it.is_multiple_of(8) && it <= bits);
    (is_packed && are_bytes && edges.len() > 2).then(|| Vec::from_iter(edges))
}

fn cut<'c>(module: &Module<'c>, phi: Value<'c>, edges: Vec<usize>) {
    let (ty, after) = (phi.ty(), Builder::after(phi, phi.function()));
    let mut whole = ty.zero();
    for &[start, end] in edges.array_windows() {
        let (field, shift) = (module.context.int(end - start), ty.constant(start));
        let own = Builder::before(phi).phi(field, &[]);
        for (way, from) in phi.incoming() {
            // Two edges from one block must bring the same value.
            let earlier = own.incoming().into_iter().find(|it| it.1 == from).map(|it| it.0);
            let builder = Builder::before(from.terminator());
            let part = || builder.resize(builder.binary(Opcode::LShr, way, shift), field, Unsigned);
            own.add_incoming(earlier.unwrap_or_else(part), from);
        }
        let placed = after.binary(Opcode::Shl, after.resize(own, ty, Unsigned), shift);
        whole = after.binary(Opcode::Or, whole, placed);
    }
    phi.replace(whole);
}
