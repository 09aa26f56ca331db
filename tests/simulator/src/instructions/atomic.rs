//! Atomics and asynchronous copies.

use std::slice;

use super::access::is_strong;
use super::decoder::Decoder;
use super::formats::{Exact, NEAREST};
use super::loops::{elementwise, step};
use super::{Action, Result};
use crate::link::SINK;
use crate::machine::{Access, Lanes, NO_POINTERS, PendingCopy, Source, each_lane, misuse};
use crate::syntax::Operand;
use crate::types::{Kind, Space, Type};

pub fn atomic(d: &mut Decoder<'_>) -> Result<Action> {
    let (space, ty, _) = (d.space(), d.ty()?, is_strong(d));
    let operation =
        d.choice(&["add", "and", "or", "xor", "min", "max", "inc", "dec", "exch", "cas"])?;
    if !matches!(space, Space::Generic | Space::Global | Space::Shared | Space::Cluster) {
        return Err(format!(
            "`{}` is refused: {} memory has no atomics",
            d.full_name(),
            space.name()
        ));
    }
    let exists = match (operation, ty.bits) {
        ("add", 16) if ty.is_float() => d.has("noftz"),
        _ if ty.is_float() => operation == "add",
        ("cas", 16) | ("cas" | "exch", 128) => true,
        (_, bits) => matches!(bits, 32 | 64),
    };
    if !exists {
        return d.lacks();
    }
    d.needs(if ty.kind == Kind::BFloat || ty.bits == 128 { 90 } else { 0 })?;
    let results = if d.name == "atom" { d.results()? } else { vec![SINK] };
    let (address, part) = (d.address(space)?, Type { bits: ty.bits.min(64), ..ty });
    let (first, second) =
        (d.sources(part)?, if operation == "cas" { d.sources(part)? } else { Vec::new() });
    let bytes = ty.bytes();
    Ok(step(move |lanes| {
        let mut pointers = NO_POINTERS;
        lanes.locate(&address, bytes, Access::Atomic, &mut pointers)?;
        lanes.poll();
        for lane in each_lane(lanes.mask) {
            let join = |parts: &[Source]| {
                let whole = parts
                    .iter()
                    .rev()
                    .fold(0, |it, &part| it << 64 | u128::from(lanes.read(part)[lane]));
                whole & u128::MAX >> (128 - 8 * bytes)
            };
            // SAFETY: the pointer is valid for as many, and nothing else runs meanwhile.
            let place = unsafe { slice::from_raw_parts_mut(pointers[lane], bytes) };
            let (old, value) =
                (place.iter().rev().fold(0, |it, &byte| it << 8 | u128::from(byte)), join(&first));
            let new = match operation {
                "cas" if old == value => join(&second),
                "cas" => old,
                "exch" => value,
                _ => {
                    let is_shared = [space, Space::of(lanes.addresses(&address)(lane))]
                        .iter()
                        .any(|it| matches!(it, Space::Shared | Space::Cluster));
                    combine(operation, ty, [old as u64, value as u64], is_shared).into()
                }
            };
            place.copy_from_slice(&new.to_le_bytes()[..bytes]);
            lanes.block.world.has_changed |= new != old;
            for (n, &row) in results.iter().enumerate() {
                lanes.registers[row as usize][lane] = (old >> (64 * n)) as u64;
            }
        }
        Ok(())
    }))
}

/// An operation of `atom`, `red` or `redux`.
pub fn combine(operation: &str, ty: Type, [old, value]: [u64; 2], is_shared: bool) -> u64 {
    let (width, element) = (ty.width(), ty.element());
    let add = |[a, b]: [u64; 2]| element.compute(Exact::Add, [a, b, 0], NEAREST);
    match operation {
        "add" if ty == Type::F64 => (f64::from_bits(old) + f64::from_bits(value)).to_bits(),
        // In global memory it flushes subnormals.
        "add" if ty == Type::F32 && !is_shared => ty.flush(add([ty.flush(old), ty.flush(value)])),
        "add" if ty.is_float() => elementwise(ty, [old, value], add),
        "add" => old.wrapping_add(value),
        "and" => old & value,
        "or" => old | value,
        "xor" => old ^ value,
        "inc" if old >= value => 0,
        "inc" => old + 1,
        "dec" if old == 0 || old > value => value,
        "dec" => old - 1,
        _ if (width.rank(old) < width.rank(value)) == (operation == "min") => old,
        _ => value,
    }
}

/// A copy's destination holds noise until a wait covers it.
pub fn async_copy(d: &mut Decoder<'_>) -> Result<Action> {
    d.choice(&["async"])?;
    d.needs(80)?;
    match d.one_of(&["commit_group", "wait_group", "wait_all"]) {
        Some("commit_group") => Ok(step(|lanes| {
            let own = lanes.warp.copies.iter_mut().filter(|copy| lanes.mask >> copy.lane & 1 == 1);
            own.for_each(|copy| copy.age += 1);
            Ok(())
        })),
        Some("wait_group") => {
            let &Operand::Integer(pending) = d.operand()? else { return d.lacks() };
            Ok(step(move |lanes| land(lanes, pending + 1)))
        }
        Some(_) => Ok(step(|lanes| land(lanes, 0))),
        None => start_copy(d),
    }
}

fn start_copy(d: &mut Decoder<'_>) -> Result<Action> {
    let (spaces, _) = ([d.space(), d.space()], is_strong(d));
    let (to, from, size) = (d.address(Space::Shared)?, d.address(Space::Global)?, d.operand()?);
    let ([Space::Shared, Space::Global], &Operand::Integer(len @ (4 | 8 | 16))) = (spaces, size)
    else {
        return d.lacks();
    };
    let (wanted, len) =
        (if d.operands.is_empty() { d.literal(len) } else { d.source(Type::U32)? }, len as usize);
    Ok(step(move |lanes| {
        let mut pointers = NO_POINTERS;
        lanes.locate(&to, len, Access::Store, &mut pointers)?;
        for lane in each_lane(lanes.mask) {
            let (at, wanted) =
                (lanes.addresses(&from)(lane), lanes.read(wanted)[lane] as u32 as usize);
            if wanted > len || !at.is_multiple_of(len as u64) {
                return misuse(
                    lane,
                    format!(
                        "a copy of {wanted} of {len} bytes from {at:#x} is misaligned or too long"
                    ),
                );
            }
            let mut copy =
                PendingCopy { lane, age: 0, to: lanes.addresses(&to)(lane), data: [0; 16], len };
            let piece = if wanted == len { len } else { 1 };
            for (n, data) in copy.data[..wanted].chunks_mut(piece).enumerate() {
                let at = at + n as u64;
                let pointer = lanes.pointer(Space::Global, at, piece, Access::Load, lane)?;
                // SAFETY: the pointer is valid for the piece.
                data.copy_from_slice(unsafe { slice::from_raw_parts(pointer, piece) });
            }
            // SAFETY: the pointer is valid for as many.
            lanes.block.world.noise.fill(unsafe { slice::from_raw_parts_mut(pointers[lane], len) });
            lanes.warp.copies.push(copy);
        }
        Ok(())
    }))
}

/// Completes the running lanes' copies that are at least `age` groups old.
fn land(lanes: &mut Lanes<'_, '_, '_>, age: u64) -> super::Outcome<()> {
    let is_due = |copy: &mut PendingCopy| lanes.mask >> copy.lane & 1 == 1 && copy.age >= age;
    for PendingCopy { to, data, len, .. } in lanes.warp.copies.extract_if(.., is_due) {
        lanes.block.shared()[to as usize..][..len].copy_from_slice(&data[..len]);
    }
    Ok(())
}
