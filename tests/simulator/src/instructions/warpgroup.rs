//! `wgmma` and `setmaxnreg`. Each warp of a group works out its own 16 rows of a product.

use std::sync::Arc;

use super::decoder::Decoder;
use super::factors::{Element, Factor, LINE_BYTES};
use super::formats::Native;
use super::loops::step;
use super::matrix::take_warp_modifiers;
use super::{Action, Result};
use crate::machine::{Event, Product, Row};
use crate::syntax::Operand;
use crate::types::Type;

fn take_group_modifiers(d: &mut Decoder<'_>) -> Result<()> {
    if (d.context.image.target, d.context.image.is_specific) != (90, true) {
        return Err(format!("`{}` needs the target sm_90a", d.full_name()));
    }
    take_warp_modifiers(d)
}

pub fn reallocate(d: &mut Decoder<'_>) -> Result<Action> {
    take_group_modifiers(d).and(d.choice(&["u32"]))?;
    match (d.choice(&["inc", "dec"])? == "inc", d.operand()?) {
        (is_increase, &Operand::Integer(count @ 24..=256)) if count.is_multiple_of(8) => {
            Ok(Action::Await(Event::Registers { count: count as u32, is_increase }))
        }
        _ => Err("a count of registers is a multiple of 8, from 24 to 256".into()),
    }
}

pub fn operation(d: &mut Decoder<'_>) -> Result<Action> {
    take_group_modifiers(d)?;
    match d.choice(&["fence", "commit_group", "wait_group", "mma_async"])? {
        "fence" => Ok(step(|_| Ok(()))),
        "commit_group" => Ok(step(|lanes| {
            lanes.warp.products.commit();
            Ok(())
        })),
        "wait_group" => {
            let &Operand::Integer(pending) = d.operand()? else { return d.lacks() };
            Ok(step(move |lanes| lanes.finish_products(pending)))
        }
        _ => multiply(d),
    }
}

/// Whether the next operand is the second of two literals. If it does not `exist`, it is the first.
fn flag(d: &mut Decoder<'_>, exists: bool, [off, on]: [i64; 2]) -> Result<bool> {
    match exists.then(|| d.operand()).transpose()? {
        None => Ok(false),
        Some(&Operand::Integer(value)) if [off, on].contains(&(value as i64)) => {
            Ok(value as i64 == on)
        }
        Some(_) => d.lacks(),
    }
}

fn multiply(d: &mut Decoder<'_>) -> Result<Action> {
    let shape = d.modifier(|it| {
        let (columns, depth) = it.strip_prefix("m64n")?.split_once('k')?;
        Some((columns.parse::<usize>().ok()?, depth.parse::<usize>().ok()?))
    });
    let is_integer = d.choice(&["f32", "s32"])? == "s32";
    let (Some((columns @ 8..=256, depth)), Some(a), Some(b)) =
        (shape, d.modifier(Element::parse), d.modifier(Element::parse))
    else {
        return d.lacks();
    };
    let (rows, is_held) = (d.results()?, matches!(d.operands, [Operand::List(_), ..]));
    let (left, right) =
        (d.sources(if is_held { Type::U32 } else { Type::U64 })?, d.source(Type::U64)?);
    let fits = |it: Element| it.is_integer == is_integer && it.bytes * depth == LINE_BYTES;
    let step_of_columns = if is_integer && columns > 24 { 16 } else { 8 };
    if !(fits(a) && fits(b) && columns.is_multiple_of(step_of_columns) && 2 * rows.len() == columns)
        || is_held && left.len() != 4
    {
        return d.lacks();
    }
    let (adds, line) = (d.source(Type::PREDICATE)?, d.line());
    let is_negated = flag(d, !is_integer, [1, -1])? != flag(d, !is_integer, [1, -1])?;
    let is_transposed =
        [flag(d, a.bytes == 2 && !is_held, [0, 1])?, flag(d, a.bytes == 2, [0, 1])?];
    let rows = Arc::<[u32]>::from(rows);

    Ok(step(move |lanes| {
        let first = lanes.warp.index % 4 * 16;
        let left = match left[..] {
            [descriptor] => {
                Factor::described(lanes, descriptor, first..first + 16, is_transposed[0])?
            }
            _ => Factor::held(lanes, &left),
        };
        let right = Factor::described(lanes, right, 0..columns, is_transposed[1])?;
        let adds = lanes.where_true(adds) != 0;
        let compute = move |shared: &[u8], sums: &mut [Row]| {
            let (left, right) = (a.values(&left.lines(shared)), b.values(&right.lines(shared)));
            for (n, sums) in sums.iter_mut().enumerate() {
                for (lane, sum) in sums.iter_mut().enumerate() {
                    let (row, column) =
                        (n / 2 % 2 * 8 + lane / 4, n / 4 * 8 + lane % 4 * 2 + n % 2);
                    let terms = left[row * depth..][..depth].iter().zip(&right[column * depth..]);
                    let product: f64 = terms.map(|(a, b)| a * b).sum();
                    let (old, product) =
                        (if adds { *sum } else { 0 }, if is_negated { -product } else { product });
                    *sum = match is_integer {
                        true => (old as u32).wrapping_add_signed(product as i32).into(),
                        false => ((Type::F32.widen(old) + product) as f32).written(),
                    };
                }
            }
        };
        lanes.start_product(Product { line, rows: rows.clone(), compute: Box::new(compute) })
    }))
}
