//! Finds the indices that `ptxas` would compute from a register that has since been overwritten.
//!
//! For an address `base + (top - 1) * 4` of 32 bits, ptxas 12.9 and 13.0 use `top` and an offset of -4. If a
//! branch comes between the two, they miss that `top` has changed by then, as it has after a second `pop`.

use std::collections::HashSet;

use super::branches::Branches;
use super::text::{Assignment, Function, is_register, register_bits};

/// The addresses that are made of such an index.
pub fn addresses<'f, 'a>(function: &'f Function<'a>, text: &'a str) -> Vec<&'f Assignment<'a>> {
    let (branches, mut found) = (Branches::read(text), Vec::new());
    let each =
        text.lines().enumerate().flat_map(|(at, it)| short_addresses(it).map(move |it| (at, it)));
    for (access, address) in each {
        let is_exposed = |&last: &&'f Assignment<'a>| {
            scaled_sums(function, last)
                .into_iter()
                .any(|sum| is_stale(function, &branches, sum, access))
        };
        found.extend(function.assignments_to(address).filter(is_exposed));
    }
    found
}

/// The registers of 32 bits that hold an address in `line`.
fn short_addresses(line: &str) -> impl Iterator<Item = &str> {
    let bases = line.split('[').skip(1).filter_map(|it| it.split([']', '+']).next());
    bases.filter(|it| is_register(it) && register_bits(it) == 32)
}

/// The sums of a register and a constant that are multiplied on their way to `last`.
fn scaled_sums<'f, 'a>(
    function: &'f Function<'a>,
    last: &'f Assignment<'a>,
) -> Vec<&'f Assignment<'a>> {
    let (mut pending, mut seen, mut sums) = (vec![(last, false)], HashSet::new(), Vec::new());
    while let Some((step, is_scaled)) = pending.pop() {
        let scales = matches!(step.name(), "shl" | "mul" | "mad");
        if !(scales || is_sum(step)) || !seen.insert((step.line, is_scaled)) {
            continue;
        }
        // What changes its own register leaves no older value to be read.
        let is_copy = step.name() == "mov" || step.operands.contains(&step.results[0]);
        let has_constant = step.operands.iter().any(|it| function.is_literal(it));
        sums.extend((is_scaled && is_sum(step) && !is_copy && has_constant).then_some(step));
        // Even one from an earlier turn counts, as `ptxas` unrolls loops.
        let earlier = step.operands.iter().flat_map(|it| function.assignments_to(it));
        pending.extend(earlier.map(|it| (it, is_scaled || scales)));
    }
    sums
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
    if branches.is_straight(sum.line, access) {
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
