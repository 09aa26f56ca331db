//! Integer arithmetic.

use super::decoder::Decoder;
use super::loops::{elementwise, scalar};
use super::{Action, Result};
use crate::link::{CARRY, SINK};
use crate::machine::Source;
use crate::types::{Kind, Type};

pub fn sum(d: &mut Decoder<'_>) -> Result<Action> {
    let (ty, subtracts) = (d.ty()?, d.name.starts_with("sub"));
    let (width, sign) = (ty.width(), if subtracts { -1 } else { 1 });
    if let Some((carry_in, carry_out)) = carries(d) {
        let (result, sources) = (d.result()?, [d.source(ty)?, d.source(ty)?, carry_in]);
        return Ok(scalar([result, carry_out], sources, move |[a, b, carry]| {
            let whole = i128::from(a & width.mask)
                + sign * (i128::from(b & width.mask) + i128::from(carry & 1));
            [whole as u64, (whole >> ty.bits) as u64]
        }));
    }
    if ty.is_pair {
        d.needs(90)?;
        d.scalar([ty; 2], move |it| {
            elementwise(ty, it, |[a, b]| a.wrapping_add(b.wrapping_mul(sign as u64)))
        })
    } else if d.has("sat") {
        d.scalar([ty; 2], move |[a, b]| width.saturate(width.number(a) + sign * width.number(b)))
    } else if subtracts {
        d.vector([ty; 2], |[a, b]| a.wrapping_sub(b))
    } else {
        d.vector([ty; 2], |[a, b]| a.wrapping_add(b))
    }
}

/// Where the carry comes from and goes, if the instruction has one.
fn carries(d: &mut Decoder<'_>) -> Option<(Source, u32)> {
    let (takes, gives) = (d.name.ends_with('c'), d.has("cc"));
    let from = if takes { Source::Register(CARRY) } else { d.literal(0) };
    (takes || gives).then_some((from, if gives { CARRY } else { SINK }))
}

pub fn product(d: &mut Decoder<'_>) -> Result<Action> {
    let (ty, part) = (d.scalar_type()?, d.choice(&["lo", "hi", "wide"])?);
    let (adds, is_24) = (d.name.starts_with("mad"), d.name.ends_with("24"));
    let (carries, saturates) = (carries(d), d.has("sat"));
    let (width, sum) =
        (ty.width(), if part == "wide" { Type { bits: 2 * ty.bits, ..ty } } else { ty });
    if sum.bits > 64 {
        return d.lacks();
    }
    let wide = move |a, b| width.extend(a).wrapping_mul(width.extend(b));
    match (part, adds) {
        _ if carries.is_some() || saturates || is_24 => {}
        ("lo", false) => return d.vector([ty; 2], |[a, b]| a.wrapping_mul(b)),
        ("lo", true) => return d.vector([ty; 3], |[a, b, c]| a.wrapping_mul(b).wrapping_add(c)),
        ("wide", false) => return d.vector([ty; 2], move |[a, b]| wide(a, b)),
        ("hi", false) if ty.bits < 64 => {
            return d.vector([ty; 2], move |[a, b]| wide(a, b) >> ty.bits);
        }
        ("hi", false) if ty == Type::U64 => {
            return d.vector([ty; 2], |[a, b]| a.carrying_mul(b, 0).1);
        }
        ("wide", true) => {
            return d.vector([ty, ty, sum], move |[a, b, c]| wide(a, b).wrapping_add(c));
        }
        _ => {}
    }
    let factor = if is_24 { Type { bits: 24, ..ty }.width() } else { width };
    let shift = match part {
        "hi" if is_24 => 16,
        "hi" => ty.bits,
        _ => 0,
    };
    let (result, a, b, zero) = (d.result()?, d.source(ty)?, d.source(ty)?, d.literal(0));
    let (c, (carry_in, carry_out)) =
        (if adds { d.source(sum)? } else { zero }, carries.unwrap_or((zero, SINK)));
    let (mask, bits) = (sum.width().mask, sum.bits);
    Ok(scalar([result, carry_out], [a, b, c, carry_in], move |[a, b, c, carry]| {
        let part = (factor.number(a).wrapping_mul(factor.number(b)) >> shift) as u64;
        if saturates {
            return [width.saturate(width.number(part) + width.number(c)), 0];
        }
        let whole = u128::from(part & mask) + u128::from(c & mask) + u128::from(carry & 1);
        [whole as u64, (whole >> bits) as u64]
    }))
}

pub fn other(d: &mut Decoder<'_>) -> Result<Action> {
    let ty = if matches!(d.name, "min" | "max") { d.ty()? } else { d.scalar_type()? };
    let (width, is_signed) = (ty.width(), ty.kind == Kind::Signed);
    match d.name {
        "div" | "rem" => {
            let wants_quotient = d.name == "div";
            d.scalar([ty; 2], move |[a, b]| match (width.extend(a), width.extend(b)) {
                // The manual leaves this to the machine.
                (_, 0) => u64::MAX,
                (a, b) => {
                    let quotient =
                        if is_signed { (a as i64).wrapping_div(b as i64) as u64 } else { a / b };
                    if wants_quotient { quotient } else { a.wrapping_sub(quotient.wrapping_mul(b)) }
                }
            })
        }
        "min" | "max" => {
            let (wants_lower, is_rectified) = (d.name == "min", d.has("relu"));
            let choose = move |[a, b]: [u64; 2]| {
                if (width.rank(a) < width.rank(b)) == wants_lower { a } else { b }
            };
            if !ty.is_pair && !is_rectified {
                return d.vector([ty; 2], choose);
            }
            d.needs(90)?;
            let rectify = move |it: u64| if is_rectified && it & width.sign != 0 { 0 } else { it };
            d.scalar([ty; 2], move |it| elementwise(ty, it, |it| rectify(choose(it))))
        }
        "abs" => d.vector([ty], move |[a]| (width.extend(a) as i64).unsigned_abs()),
        "neg" => d.vector([ty], |[a]| a.wrapping_neg()),
        _ => d.scalar([ty; 3], move |[a, b, c]| {
            c.wrapping_add(width.rank(a).abs_diff(width.rank(b)))
        }),
    }
}

pub fn dot_product(d: &mut Decoder<'_>) -> Result<Action> {
    let (count, first_byte) = match d.name {
        "dp4a" => (4, 0),
        _ => (2, if d.choice(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
    };
    let (left, right) = (Type { bits: 32 / count, ..d.ty()? }, Type { bits: 8, ..d.ty()? });
    d.scalar([Type::U32; 3], move |[a, b, c]| {
        (0..count).fold(c, |sum, n| {
            let (a, b) = (
                left.width().extend(a >> (n * left.bits)),
                right.width().extend(b >> (8 * (first_byte + n))),
            );
            sum.wrapping_add(a.wrapping_mul(b))
        })
    })
}
