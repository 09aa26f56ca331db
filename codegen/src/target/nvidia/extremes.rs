//! Keeps the minus in `(-a).max(b).max(c)`, for `i32`.
//!
//! From `sm_90` on, ptxas 12.9 and 13.0 fuse two signed maxima or minima and drop a negation that
//! feeds them. ptxas 13.5 does not, but the user's driver chooses the version, so no release of
//! LLVM makes this needless. The back end makes negations itself, so the text is rewritten: each
//! passes through a `prmt` that changes nothing, which ptxas does not look through.

use std::collections::{HashMap, HashSet};

use super::text::instruction;

pub fn shield_negations(ptx: &str) -> String {
    // Each function numbers its own registers.
    ptx.split_inclusive("\n}\n").map(shield_in_function).collect()
}

fn shield_in_function(function: &str) -> String {
    let (mut copied_from, mut operands) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for (operation, registers) in function.lines().filter_map(instruction) {
        match (operation, &registers[..]) {
            ("mov.b32", &[to, from]) => copied_from.entry(to).or_default().push(from),
            ("min.s32" | "max.s32", &[_, a, b]) => operands.extend([a, b]),
            _ => {}
        }
    }
    let compared = origins(operands, &copied_from);
    let negated = |line| {
        let (operation, registers) = instruction(line)?;
        match (operation, &registers[..]) {
            ("neg.s32", &[to, _]) => Some(to),
            // The first round of a loop that ptxas unrolls.
            ("sub.s32", &[to, a, _]) if origins(vec![a], &copied_from).contains("0") => Some(to),
            _ => None,
        }
    };
    let shield = |line| match negated(line).filter(|register| compared.contains(register)) {
        Some(register) => format!("{line}\n\tprmt.b32 \t{register}, {register}, 0, 0x3210U;\n"),
        None => format!("{line}\n"),
    };
    function.lines().map(shield).collect()
}

/// The `pending` operands, and all that is copied into them.
fn origins<'a>(
    mut pending: Vec<&'a str>,
    copied_from: &HashMap<&'a str, Vec<&'a str>>,
) -> HashSet<&'a str> {
    let mut found = HashSet::new();
    while let Some(operand) = pending.pop() {
        if found.insert(operand) {
            pending.extend(copied_from.get(operand).into_iter().flatten());
        }
    }
    found
}
