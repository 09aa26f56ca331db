//! Keeps the minus in `(-a).max(b).max(c)` and in `b + (-a >> 5)`, for 32-bit integers.
//!
//! From `sm_90` on, ptxas 12.9 and 13.0 fuse two signed maxima or minima and drop a negation that
//! feeds them. ptxas 13.0 also moves one into the instruction that shifts right and adds, which
//! negates after it has shifted.

use super::text::{Assignment, Function};

/// Of all but the first two, ptxas can make that instruction.
const CONSUMERS: [&str; 8] =
    ["min.s32", "max.s32", "shr.s32", "shr.u32", "shf.", "mul.hi.", "cvt.s64.s32", "cvt.u64.u32"];

pub fn folded<'a>(function: &'a Function) -> Vec<&'a Assignment<'a>> {
    let all = function.assignments.iter();
    let consumers = all.filter(|it| CONSUMERS.iter().any(|name| it.operation.starts_with(name)));
    let is_zero = |it: &&Assignment| it.operation == "mov.b32" && it.operands == ["0"];
    let mut consumed = function.origins(consumers.flat_map(|it| it.operands.clone()));
    consumed.retain(|it| match (it.operation, &it.operands[..]) {
        ("neg.s32", _) | ("sub.s32", ["0", _]) => true,
        // The first round of a loop that ptxas unrolls.
        ("sub.s32", &[a, _]) => function.origins([a]).iter().any(is_zero),
        _ => false,
    });
    consumed
}
