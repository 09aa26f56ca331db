//! Divides in a loop by multiplying, where a 64-bit divisor is the same in each turn.
//!
//! No GPU divides. Its routine takes about seventy instructions, most of them for the reciprocal.

use std::collections::HashMap;

use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Value};

pub fn invert(module: &Module) {
    for function in module.definitions() {
        let mut divisions = function.instructions();
        divisions.retain(|it| {
            matches!(it.opcode(), Opcode::UDiv | Opcode::URem)
                && it.ty().bits() == Some(64)
                && !it.operand(1).is_constant()
                && is_long(it.operand(0))
        });
        if divisions.is_empty() {
            continue;
        }
        let (flow, mut reciprocals) = (Flow::new(function), HashMap::new());
        let dominators = Dominators::new(&flow);
        for division in divisions.into_iter().filter(|it| flow.reaches(it.block())) {
            let divisor = division.operand(1);
            let before = |header| dominators.upwards(header).nth(1);
            let mut places = flow.headers(division.block()).into_iter().filter_map(before);
            if let Some(place) = places.rfind(|&it| dominators.is_available(divisor, it)) {
                let reciprocal = *reciprocals.entry((divisor, place)).or_insert_with(|| {
                    reciprocal(module, &Builder::before(place.terminator()), divisor)
                });
                division.replace(divide(module, division, reciprocal));
            }
        }
    }
}

/// Whether `dividend` is likely past 32 bits. The back ends have a short way for the others.
fn is_long(dividend: Value) -> bool {
    match dividend.opcode() {
        Opcode::Add | Opcode::Freeze => dividend.operands().any(|it| is_mixed(it)),
        _ => is_mixed(dividend),
    }
}

fn is_mixed(value: Value) -> bool {
    matches!(value.opcode(), Opcode::Mul | Opcode::Xor | Opcode::Load)
}

/// `u64::MAX / divisor`. The loop may never divide, so this takes any divisor.
fn reciprocal<'c>(module: &Module<'c>, builder: &Builder<'c>, divisor: Value<'c>) -> Value<'c> {
    let ty = divisor.ty();
    let larger = module.declare("llvm.umax.i64", ty.function(&[ty; 2]));
    let positive = builder.call(larger, &[builder.freeze(divisor), ty.constant(1)]);
    builder.binary(Opcode::UDiv, ty.constant(usize::MAX), positive)
}

/// Barrett's reduction, whose estimate of the quotient is at most 1 too low.
fn divide<'c>(module: &Module<'c>, division: Value<'c>, reciprocal: Value<'c>) -> Value<'c> {
    let (builder, double) = (Builder::before(division), module.context.int(128));
    let (dividend, divisor) = (builder.freeze(division.operand(0)), division.operand(1));
    let [a, b] = [dividend, reciprocal].map(|it| builder.cast(Opcode::ZExt, it, double));
    let high = builder.binary(Opcode::LShr, builder.binary(Opcode::Mul, a, b), double.constant(64));
    let estimate = builder.cast(Opcode::Trunc, high, division.ty());
    let rest =
        builder.binary(Opcode::Sub, dividend, builder.binary(Opcode::Mul, estimate, divisor));
    let is_low = builder.compare(IntPredicate::UGE, rest, divisor);
    if division.opcode() == Opcode::UDiv {
        builder.binary(Opcode::Add, estimate, builder.cast(Opcode::ZExt, is_low, division.ty()))
    } else {
        builder.select(is_low, builder.binary(Opcode::Sub, rest, divisor), rest)
    }
}
