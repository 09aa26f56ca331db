//! Float arithmetic. An approximate instruction gives the nearest value where the manual allows it.

use super::decoder::Decoder;
use super::formats::{Clamps, Exact, NEAREST, Native, rounding};
use super::loops::{elementwise, scalar};
use super::{Action, Result};
use crate::types::{Kind, Type};

macro_rules! native {
    ($d:expr, $ty:expr, $operation:expr, $float:ty) => {{
        let read = <$float>::read;
        match $operation {
            Exact::Add => $d.vector([$ty; 2], move |[a, b]| (read(a) + read(b)).written()),
            Exact::Subtract => $d.vector([$ty; 2], move |[a, b]| (read(a) - read(b)).written()),
            Exact::Multiply => $d.vector([$ty; 2], move |[a, b]| (read(a) * read(b)).written()),
            Exact::MultiplyAdd => {
                $d.vector([$ty; 3], move |[a, b, c]| read(a).mul_add(read(b), read(c)).written())
            }
            Exact::Divide => $d.vector([$ty; 2], move |[a, b]| (read(a) / read(b)).written()),
            Exact::Reciprocal => $d.vector([$ty], move |[a]| read(a).recip().written()),
            Exact::SquareRoot => $d.vector([$ty], move |[a]| read(a).sqrt().written()),
        }
    }};
}

pub fn arithmetic(d: &mut Decoder<'_>) -> Result<Action> {
    let (ty, clamps) = (d.ty()?, Clamps::new(d)?);
    if ty.kind == Kind::BFloat {
        d.needs(if d.name == "fma" { 80 } else { 90 })?;
    }
    if let Some(mode) = d.one_of(&["approx", "full"]) {
        return approximate(d, ty, clamps, mode == "full");
    }
    let (operation, operands) = match d.name {
        "add" => (Exact::Add, 2),
        "sub" => (Exact::Subtract, 2),
        "mul" => (Exact::Multiply, 2),
        "fma" | "mad" => (Exact::MultiplyAdd, 3),
        "div" => (Exact::Divide, 2),
        "rcp" => (Exact::Reciprocal, 1),
        "sqrt" => (Exact::SquareRoot, 1),
        _ => return d.lacks(),
    };
    let round = match d.modifier(rounding) {
        None if !matches!(d.name, "add" | "sub" | "mul") => return d.lacks(),
        round => round.unwrap_or(NEAREST),
    };
    match ty {
        _ if round != NEAREST || clamps != Clamps::default() => {}
        Type::F32 => return native!(d, ty, operation, f32),
        Type::F64 => return native!(d, ty, operation, f64),
        _ => {}
    }
    clamped(d, ty, clamps, operands, move |it| ty.element().compute(operation, it, round))
}

/// Applies `f` to each element of the first `count` operands.
fn clamped(
    d: &mut Decoder<'_>,
    ty: Type,
    clamps: Clamps,
    count: usize,
    f: impl Fn([u64; 3]) -> u64 + Send + Sync + 'static,
) -> Result<Action> {
    let (result, mut sources, element) = (d.result()?, [d.literal(0); 3], ty.element());
    for source in &mut sources[..count] {
        *source = d.source(ty)?;
    }
    Ok(scalar([result], sources, move |values| {
        [elementwise(ty, values, |it| {
            clamps.result(element, f(it.map(|it| clamps.operand(element, it))))
        })]
    }))
}

fn approximate(
    d: &mut Decoder<'_>,
    ty: Type,
    clamps: Clamps,
    has_full_range: bool,
) -> Result<Action> {
    let function: fn(f64, f64) -> f64 = match d.name {
        "div" if has_full_range => |a, b| a / b,
        // It multiplies by a reciprocal, which underflows.
        "div" => |a, b| {
            if b.abs() > f64::from(f32::MIN_POSITIVE).recip() {
                a * 0.0_f64.copysign(b)
            } else {
                a / b
            }
        },
        "rcp" => |a, _| a.recip(),
        "sqrt" => |a, _| a.sqrt(),
        "rsqrt" => |a, _| a.sqrt().recip(),
        "ex2" => |a, _| a.exp2(),
        "lg2" => |a, _| a.log2(),
        "sin" => |a, _| a.sin(),
        "cos" => |a, _| a.cos(),
        "tanh" => |a, _| a.tanh(),
        _ => return d.lacks(),
    };
    // The flushing forms for `f64` read and write only the upper word.
    let kept = if ty == Type::F64 && clamps.flushes { u64::MAX << 32 } else { u64::MAX };
    let (element, count) = (ty.element(), 1 + usize::from(d.name == "div"));
    clamped(d, ty, clamps, count, move |[a, b, _]| {
        match function(element.widen(a & kept), element.widen(b)) {
            value if value.is_nan() => element.canonical_nan() & kept,
            value => element.narrow(value, NEAREST) & kept,
        }
    })
}

pub fn extreme(d: &mut Decoder<'_>) -> Result<Action> {
    let (ty, clamps, keeps_nan) = (d.ty()?, Clamps::new(d)?, d.has("NaN"));
    d.needs(if keeps_nan || ty.bits == 16 { 80 } else { 0 })?;
    let (element, wants_lower) = (ty.element(), d.name == "min");
    clamped(d, ty, clamps, 2, move |[a, b, _]| extreme_of(element, [a, b], wants_lower, keeps_nan))
}

/// -0 is below +0, and a NaN is passed over unless `keeps_nan`.
pub fn extreme_of(ty: Type, [a, b]: [u64; 2], wants_lower: bool, keeps_nan: bool) -> u64 {
    let (x, y) = (ty.widen(a), ty.widen(b));
    match (x.is_nan(), y.is_nan()) {
        (false, false) if x.total_cmp(&y).is_lt() == wants_lower => a,
        (false, false) => b,
        (false, true) if !keeps_nan => a,
        (true, false) if !keeps_nan => b,
        _ => ty.narrow(x + y, NEAREST),
    }
}

pub fn sign(d: &mut Decoder<'_>) -> Result<Action> {
    let (ty, clamps) = (d.ty()?, Clamps::new(d)?);
    d.needs(if ty.kind == Kind::BFloat { 80 } else { 0 })?;
    let (element, sign) = (ty.element(), ty.sign_bit());
    if d.name == "copysign" {
        return d.vector([ty; 2], move |[from, value]| value & !sign | from & sign);
    }
    // These are arithmetic: the manual does not promise to set the sign of a NaN, or keep its payload.
    let (cleared, flipped) = if d.name == "abs" { (sign, 0) } else { (0, sign) };
    let change = move |a: u64| a & !cleared ^ flipped;
    match ty {
        Type::F64 => d.vector([ty], move |[a]| if f64::read(a).is_nan() { a } else { change(a) }),
        Type::F32 if !clamps.flushes => d.vector([ty], move |[a]| f32::read(change(a)).written()),
        _ => clamped(d, ty, clamps, 1, move |[a, ..]| {
            if element.widen(a).is_nan() { element.canonical_nan() } else { change(a) }
        }),
    }
}
