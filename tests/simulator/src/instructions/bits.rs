//! Logic, shifts and fields of bits.

use super::decoder::Decoder;
use super::{Action, Result};
use crate::types::{Kind, Type};

const U32: Type = Type::U32;

/// The lowest `count` bits.
fn ones(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

pub fn logic(d: &mut Decoder<'_>) -> Result<Action> {
    let ty = d.scalar_type()?;
    match d.name {
        "and" => d.vector([ty; 2], |[a, b]| a & b),
        "or" => d.vector([ty; 2], |[a, b]| a | b),
        "xor" => d.vector([ty; 2], |[a, b]| a ^ b),
        "not" => d.vector([ty], |[a]| !a),
        "cnot" => d.scalar([ty], move |[a]| (a & ty.width().mask == 0).into()),
        _ => d.scalar([ty; 4], |[a, b, c, table]| {
            let term = |row: u64| {
                [(a, 4), (b, 2), (c, 1)]
                    .iter()
                    .fold(!0, |all, &(it, bit)| all & if row & bit == 0 { !it } else { it })
            };
            (0..8).filter(|row| table >> row & 1 == 1).fold(0, |any, row| any | term(row))
        }),
    }
}

/// An amount has 32 bits, and one above the width counts as the width.
pub fn shift(d: &mut Decoder<'_>) -> Result<Action> {
    let ty = d.scalar_type()?;
    let width = ty.width();
    match d.name {
        "shl" => d.vector([ty, U32], |[a, by]| a.unbounded_shl(by as u32)),
        "shr" if ty.kind == Kind::Signed => d.vector([ty, U32], move |[a, by]| {
            (width.extend(a) as i64 >> (by as u32).min(63)) as u64
        }),
        "shr" => d.vector([ty, U32], move |[a, by]| (a & width.mask).unbounded_shr(by as u32)),
        _ => {
            let (is_left, wraps) =
                (d.choice(&["l", "r"])? == "l", d.choice(&["wrap", "clamp"])? == "wrap");
            d.vector([U32; 3], move |[low, high, by]| {
                let by = if wraps { by as u32 % 32 } else { (by as u32).min(32) };
                (high << 32 | low & 0xffff_ffff) >> if is_left { 32 - by } else { by }
            })
        }
    }
}

pub fn count(d: &mut Decoder<'_>) -> Result<Action> {
    let ty = d.scalar_type()?;
    let (width, unused) = (ty.width(), 64 - ty.bits);
    match d.name {
        "popc" => d.scalar([ty], move |[a]| (a & width.mask).count_ones().into()),
        "clz" => d.scalar([ty], move |[a]| ((a & width.mask).leading_zeros() - unused).into()),
        "brev" => d.scalar([ty], move |[a]| a.reverse_bits() >> unused),
        _ => {
            let wants_shift = d.has("shiftamt");
            d.scalar([ty], move |[a]| {
                let highest =
                    (if a & width.sign == 0 { a } else { !a } & width.mask).checked_ilog2();
                highest
                    .map_or(u32::MAX, |bit| if wants_shift { ty.bits - 1 - bit } else { bit })
                    .into()
            })
        }
    }
}

pub fn field(d: &mut Decoder<'_>) -> Result<Action> {
    let ty = d.scalar_type()?;
    let (bits, is_signed) = (u64::from(ty.bits), ty.kind == Kind::Signed);
    let extract = move |a: u64, start: u64, len: u64| {
        let kept = ones(len.min(bits.saturating_sub(start)));
        let is_negative = is_signed && len > 0 && a >> (start + len - 1).min(bits - 1) & 1 == 1;
        a.unbounded_shr(start as u32) & kept | if is_negative { !kept } else { 0 }
    };
    match d.name {
        "bfe" => {
            d.scalar([ty, U32, U32], move |[a, start, len]| extract(a, start & 0xff, len & 0xff))
        }
        "bfi" => d.scalar([ty, ty, U32, U32], |[field, into, start, len]| {
            let place = |it: u64| it.unbounded_shl(start as u32 & 0xff);
            into ^ (into ^ place(field)) & place(ones(len & 0xff))
        }),
        _ => {
            let wraps = d.choice(&["wrap", "clamp"])? == "wrap";
            let limit =
                move |it: u64| u64::from(if wraps { it as u32 % 32 } else { (it as u32).min(32) });
            match d.name {
                "bmsk" => d.scalar([U32; 2], move |[start, len]| ones(limit(len)) << limit(start)),
                _ => d.scalar([U32; 2], move |[a, len]| extract(a, 0, limit(len))),
            }
        }
    }
}

pub fn permute(d: &mut Decoder<'_>) -> Result<Action> {
    d.choice(&["b32"])?;
    // What each mode selects, by the lowest two bits of the last operand.
    let mode = d.modifier(|name| match name {
        "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
        "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
        "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
        "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
        "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
        "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
        _ => None,
    });
    d.vector([U32; 3], move |[a, b, c]| {
        let (bytes, selectors) =
            (b << 32 | a & 0xffff_ffff, mode.map_or(c, |it| it[c as usize % 4]));
        (0..4).fold(0, |word, n| {
            let selector = selectors >> (4 * n);
            let byte = bytes >> (8 * (selector & 7)) & 0xff;
            word | (if selector & 8 == 0 { byte } else { (byte >> 7) * 0xff }) << (8 * n)
        })
    })
}
