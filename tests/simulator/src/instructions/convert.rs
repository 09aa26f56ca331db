//! `cvt`.

use super::decoder::Decoder;
use super::formats::{Clamps, NEAREST, Native, rounding};
use super::{Action, Result};
use crate::types::{Kind, Type};

pub fn convert(d: &mut Decoder<'_>) -> Result<Action> {
    let (to, from, clamps) = (d.ty()?, d.scalar_type()?, Clamps::new(d)?);
    match (to.kind, from.kind) {
        (Kind::BFloat, _) if from == Type::F32 => d.needs(80)?,
        (_, Kind::BFloat) if to == Type::F32 => d.needs(80)?,
        (Kind::BFloat, _) | (_, Kind::BFloat) => d.needs(90)?,
        _ => d.needs(if to.is_pair { 80 } else { 0 })?,
    }
    let (narrow, wide) = (to.width(), from.width());
    // Only `f32` is flushed.
    let clamps_of = move |ty| Clamps { flushes: clamps.flushes && ty == Type::F32, ..clamps };
    let read = move |a| from.widen(clamps_of(from).operand(from, a));
    let integral = d.modifier(|name| match name {
        "rni" => Some(f64::round_ties_even as fn(f64) -> f64),
        "rzi" => Some(f64::trunc),
        "rmi" => Some(f64::floor),
        "rpi" => Some(f64::ceil),
        _ => None,
    });
    match (to.is_float(), from.is_float(), integral) {
        (false, false, None) if clamps.saturates => {
            d.scalar([from], move |[a]| narrow.saturate(wide.number(a)))
        }
        (false, false, None) => d.vector([from], move |[a]| narrow.extend(wide.extend(a))),
        (false, true, Some(integral)) => {
            let of_nan =
                if from.bits == 64 || to.bits == 64 { narrow.extend(to.sign_bit()) } else { 0 };
            d.scalar([from], move |[a]| match integral(read(a)) {
                value if value.is_nan() => of_nan,
                value if value < 0.0 => narrow.saturate((value as i64).into()),
                value => narrow.saturate((value as u64).into()),
            })
        }
        (true, false, None) => {
            let Some(round) = d.modifier(rounding) else { return d.lacks() };
            d.scalar([from], move |[a]| {
                clamps_of(to).result(to, to.round_integer(wide.number(a), round))
            })
        }
        (true, true, _) => {
            let (round, element) = (d.modifier(rounding).unwrap_or(NEAREST), to.element());
            let convert = move |a| {
                let value = integral.map_or(read(a), |integral| integral(read(a)));
                clamps_of(element).result(element, element.narrow(value, round))
            };
            match (to, from) {
                _ if to.is_pair => {
                    d.scalar([from; 2], move |[high, low]| convert(high) << 16 | convert(low))
                }
                (Type::F64, Type::F32) if clamps == Clamps::default() => {
                    d.vector([from], |[a]| f64::from(f32::read(a)).written())
                }
                _ => d.scalar([from], move |[a]| convert(a)),
            }
        }
        _ => d.lacks(),
    }
}
