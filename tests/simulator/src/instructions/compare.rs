//! Comparisons and selections.

use super::decoder::Decoder;
use super::formats::{Clamps, NEAREST, Native};
use super::loops::{elementwise, scalar, vector};
use super::{Action, Result};
use crate::link::SINK;
use crate::machine::Source;
use crate::types::{Kind, Type, Width};

/// An operator is the set of these relations in which it holds.
const LESS: u64 = 1;
const EQUAL: u64 = 2;
const GREATER: u64 = 4;
const UNORDERED: u64 = 8;

fn operator(name: &str) -> Option<u64> {
    Some(match name {
        "lt" | "lo" => LESS,
        "le" | "ls" => LESS | EQUAL,
        "eq" => EQUAL,
        "ne" => LESS | GREATER,
        "ge" | "hs" => GREATER | EQUAL,
        "gt" | "hi" => GREATER,
        "num" => LESS | EQUAL | GREATER,
        "nan" => UNORDERED,
        _ => operator(name.strip_suffix('u')?)? | UNORDERED,
    })
}

#[inline(always)]
fn holds<T: PartialOrd>(operator: u64, a: T, b: T) -> u64 {
    let relation = if a < b {
        LESS
    } else if a == b {
        EQUAL
    } else if a > b {
        GREATER
    } else {
        UNORDERED
    };
    (operator & relation != 0).into()
}

pub fn compare(d: &mut Decoder<'_>) -> Result<Action> {
    let Some(operator) = d.modifier(operator) else { return d.lacks() };
    let truth =
        match d.name {
            "setp" => None,
            _ => Some(d.ty().map(|it| {
                if it.is_float() { it.element().narrow(1.0, NEAREST) } else { u64::MAX }
            })?),
        };
    let (ty, clamps, combiner) = (d.ty()?, Clamps::new(d)?, d.one_of(&["and", "or", "xor"]));
    d.needs(if ty.kind == Kind::BFloat { 90 } else { 0 })?;
    if !ty.is_float() && (operator & UNORDERED != 0 || operator.count_ones() > 2) {
        return d.lacks();
    }
    let (results, [a, b]) = (d.results()?, [d.source(ty)?, d.source(ty)?]);
    let (width, element) = (ty.width(), ty.element());
    if let ([result], None, None, false) = (&results[..], truth, combiner, clamps.flushes) {
        match ty {
            Type::F32 => {
                return Ok(vector(*result, [a, b], move |[a, b]| {
                    holds(operator, f32::read(a), f32::read(b))
                }));
            }
            Type::F64 => {
                return Ok(vector(*result, [a, b], move |[a, b]| {
                    holds(operator, f64::read(a), f64::read(b))
                }));
            }
            _ if ty.is_float() => {}
            _ => return Ok(compare_integers(*result, [a, b], operator, width)),
        }
    }
    let test = move |[a, b]: [u64; 2]| {
        let read = |it| element.widen(clamps.operand(element, it));
        if ty.is_float() {
            holds(operator, read(a), read(b))
        } else {
            holds(operator, width.rank(a), width.rank(b))
        }
    };
    let (c, is_negated) = if combiner.is_some() { d.predicate()? } else { (d.literal(0), false) };
    let combine: fn(u64, u64) -> u64 = match combiner {
        Some("and") => |a, b| a & b,
        Some("or") => |a, b| a | b,
        _ => |a, b| a ^ b,
    };
    let results = [0, 1].map(|n| results.get(n).copied().unwrap_or(SINK));
    Ok(scalar(results, [a, b, c], move |[a, b, c]| {
        let combined = |it| combine(it, c ^ u64::from(is_negated)) & 1;
        match truth {
            Some(truth) => [elementwise(ty, [a, b], |it| combined(test(it)) * truth), 0],
            None if ty.is_pair => [test([a, b]), test([a >> 16, b >> 16])].map(combined),
            None => [test([a, b]), !test([a, b])].map(combined),
        }
    }))
}

/// Every operator is `==` or `<`, perhaps mirrored or negated.
fn compare_integers(result: u32, [a, b]: [Source; 2], operator: u64, width: Width) -> Action {
    let is_negated = operator.count_ones() == 2;
    let (relation, flip) = (
        if is_negated { !operator & (LESS | EQUAL | GREATER) } else { operator },
        u64::from(is_negated),
    );
    if relation == EQUAL {
        return vector(result, [a, b], move |[a, b]| u64::from((a ^ b) & width.mask == 0) ^ flip);
    }
    let sources = if relation == LESS { [a, b] } else { [b, a] };
    vector(result, sources, move |[a, b]| u64::from(width.rank(a) < width.rank(b)) ^ flip)
}

pub fn select(d: &mut Decoder<'_>) -> Result<Action> {
    let ty = d.scalar_type()?;
    if d.name == "selp" {
        return d.vector([ty, ty, Type::PREDICATE], |[a, b, c]| if c & 1 == 1 { a } else { b });
    }
    let (by, clamps) = (d.scalar_type()?, Clamps::new(d)?);
    d.scalar([ty, ty, by], move |[a, b, c]| {
        let is_first = if by.is_float() {
            by.widen(clamps.operand(by, c)) >= 0.0
        } else {
            c & by.sign_bit() == 0
        };
        if is_first { a } else { b }
    })
}

pub fn classify(d: &mut Decoder<'_>) -> Result<Action> {
    let class = d.choice(&["finite", "infinite", "number", "notanumber", "normal", "subnormal"])?;
    let ty = d.scalar_type()?;
    d.scalar([ty], move |[a]| {
        let value = ty.widen(a);
        let is_subnormal = value != 0.0 && ty.widen(ty.flush(a)) == 0.0;
        u64::from(match class {
            "finite" => value.is_finite(),
            "infinite" => value.is_infinite(),
            "number" => !value.is_nan(),
            "notanumber" => value.is_nan(),
            // Zero counts as normal.
            "normal" => value.is_finite() && !is_subnormal,
            _ => is_subnormal,
        })
    })
}
