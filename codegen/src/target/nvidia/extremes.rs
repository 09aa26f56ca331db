//! Keeps the minus in `(-a).max(b).max(c)`, for `i32`.
//!
//! From `sm_90` on, ptxas 12.9 and 13.0 fuse two signed maxima or minima and drop a negation that
//! feeds them. ptxas 13.5 does not.

use super::text::{Assignment, Function};

pub fn compared_negations<'a>(function: &'a Function) -> Vec<&'a Assignment<'a>> {
    let all = function.assignments.iter();
    let extremes = all.filter(|it| matches!(it.operation, "min.s32" | "max.s32"));
    let is_zero = |it: &&Assignment| it.operation == "mov.b32" && it.operands == ["0"];
    let mut compared = function.origins(extremes.flat_map(|it| it.operands.clone()));
    compared.retain(|it| match (it.operation, &it.operands[..]) {
        ("neg.s32", _) | ("sub.s32", ["0", _]) => true,
        // The first round of a loop that ptxas unrolls.
        ("sub.s32", &[a, _]) => function.origins([a]).iter().any(is_zero),
        _ => false,
    });
    compared
}
