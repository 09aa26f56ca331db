//! Finds the indices that `ptxas` would compute from a register that has since been overwritten.
//!
//! For an address `base + (top - 1) * 4` of 32 bits, ptxas 12.9 and 13.0 use `top` and an offset of -4. If a
//! branch comes between the two, they miss that `top` has changed by then, as it has after a second `pop`.

use std::collections::HashSet;

use super::branches::Branches;
use super::text::{Assignment, Function};

/// The sums of a register and a constant that must be hidden.
pub fn sums<'f, 'a>(function: &'f Function<'a>, text: &'a str) -> Vec<&'f Assignment<'a>> {
    let (branches, mut found) = (Branches::read(text), Vec::new());
    let address = |line: &'a str| {
        let (register, _) = line.split_once('[')?.1.split_once([']', '+'])?;
        register.strip_prefix("%r")?.parse::<u32>().ok().map(|_| register)
    };
    for (access, address) in
        text.lines().enumerate().filter_map(|(at, it)| Some((at, address(it)?)))
    {
        let (mut pending, mut seen) = (vec![(address, false)], HashSet::new());
        while let Some((register, is_scaled)) = pending.pop() {
            for step in
                function.assignments_to(register).filter(|it| seen.insert((it.line, is_scaled)))
            {
                let scales = matches!(step.name(), "shl" | "mul" | "mad");
                if is_scaled && is_stale(function, &branches, step, access) {
                    found.push(step);
                } else if (scales || is_sum(step)) && !step.operands.contains(&register) {
                    pending.extend(step.operands.iter().map(|&it| (it, is_scaled || scales)));
                }
            }
        }
    }
    found
}

fn is_sum(step: &Assignment) -> bool {
    matches!(step.name(), "add" | "sub" | "mad" | "or" | "mov")
}

/// Whether a register that `sum` follows from can change before the line `access`.
fn is_stale<'a>(
    function: &Function<'a>,
    branches: &Branches,
    sum: &Assignment<'a>,
    access: usize,
) -> bool {
    let has_constant = sum.operands.iter().any(|it| function.is_literal(it));
    if !is_sum(sum)
        || sum.name() == "mov"
        || !has_constant
        || sum.operands.contains(&sum.results[0])
        || branches.is_straight(sum.line, access)
    {
        return false;
    }
    let (mut pending, mut seen) = (sum.operands.clone(), HashSet::new());
    while let Some(register) = pending.pop() {
        let writes =
            Vec::from_iter(function.assignments_to(register).filter(|it| seen.insert(it.line)));
        // `ptxas` joins a sum with an earlier step of its register, and so makes it from the older value.
        let is_joined = |it: &Assignment| is_sum(it) && branches.is_straight(it.line, sum.line);
        let is_between = |it: &Assignment| branches.is_on_way(it.line, [sum.line, access]);
        match writes[..] {
            [only] if is_sum(only) => pending.extend(&only.operands),
            [_, _, ..] if writes.iter().any(|it| is_joined(it) || is_between(it)) => return true,
            _ => {}
        }
    }
    false
}
