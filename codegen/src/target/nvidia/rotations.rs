//! Keeps `(x << 5) - (x >> 59)` from becoming a rotation, for 64-bit integers.
//!
//! ptxas 12.9 and 13.0 take any sum of two such shifts for one, although a term is negated or the
//! right shift is signed. ptxas 13.5 does not.

use std::collections::HashSet;

use super::text::{Assignment, Function};

pub fn summed_right_shifts<'a>(function: &'a Function) -> Vec<&'a Assignment<'a>> {
    let is_sum = |it: &&Assignment| {
        ["add", "sub"].iter().any(|name| it.operation.starts_with(name))
            && it.operation.ends_with(".s64")
    };
    let sums = function.assignments.iter().filter(is_sum);
    let mut terms = function.origins(sums.flat_map(|it| it.operands.clone()));
    // `None` stands for any amount.
    let amount = |shift: &Assignment| {
        let amount = shift.operands[1];
        function.may_be_constant(amount).then(|| amount.parse::<i64>().ok())
    };
    let left_shifts = terms.iter().filter(|it| it.operation == "shl.b64");
    let lefts: HashSet<_> = left_shifts.filter_map(|it| amount(it)).collect();
    let has_partner = |right: Option<i64>| {
        lefts.iter().any(|left| left.zip(right).is_none_or(|(left, right)| left + right == 64))
    };
    terms.retain(|it| {
        matches!(it.operation, "shr.s64" | "shr.u64") && amount(it).is_some_and(has_partner)
    });
    terms
}
