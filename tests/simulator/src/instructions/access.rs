//! Loads and stores. One thread runs all lanes, so every access is sequentially consistent.

use super::decoder::Decoder;
use super::loops::step;
use super::{Action, Result};
use crate::link::{Place, SINK};
use crate::machine::{Access, Address, NO_POINTERS, Source, WARP, each_lane};
use crate::syntax::Operand;
use crate::types::{Kind, Space, Type, Width};

const SCOPES: &[&str] = &["cta", "cluster", "gpu", "sys"];

/// Takes the modifiers for ordering and caching. Tells whether the access may see another thread's.
pub fn is_strong(d: &mut Decoder<'_>) -> bool {
    d.one_of(SCOPES);
    d.one_of(&["ca", "cg", "cs", "lu", "cv", "wb", "wt"]);
    while d
        .modifier(|it| (it.starts_with("L1::") || it.starts_with("L2::")).then_some(()))
        .is_some()
    {}
    d.one_of(&["weak", "mmio"]);
    d.one_of(&["volatile", "relaxed", "acquire", "release", "acq_rel"]).is_some()
}

/// The type of an element, and how many there are.
fn shape(d: &mut Decoder<'_>) -> Result<(Type, usize)> {
    let count = d.one_of(&["v2", "v4", "v8"]).map_or(1, |it| usize::from(it.as_bytes()[1] - b'0'));
    match d.ty()? {
        ty if ty.bytes() == 0 || ty.bytes() * count > 16 => d.lacks(),
        ty if ty.bits == 128 => Ok((Type::U64, 2)),
        ty if ty.is_pair => Ok((Type::new(Kind::Bits, 32), count)),
        ty => Ok((ty, count)),
    }
}

/// The row and the shift of each element, if the next operand is in a parameter of a call.
fn in_registers(d: &mut Decoder<'_>, ty: Type, count: usize) -> Result<Option<Vec<(u32, u32)>>> {
    let Some(Operand::Address(base, more)) = d.operands.first() else { return Ok(None) };
    let Operand::Variable(index, offset) = **base else { return Ok(None) };
    let Place::Registers(first) = d.context.places[index] else { return Ok(None) };
    let (variable, start, bytes) = (
        &d.context.image.variables[index],
        offset.wrapping_add(*more) as usize,
        count * ty.bytes(),
    );
    if !start.is_multiple_of(bytes) || start.saturating_add(bytes) > variable.bytes {
        return Err(format!("an access to `{}` is misaligned or out of bounds", variable.name));
    }
    d.operand()?;
    let offsets = (0..count).map(|n| (start + n * ty.bytes()) as u32);
    Ok(Some(offsets.map(|offset| (first + offset / 8, offset % 8 * 8)).collect()))
}

pub fn load(d: &mut Decoder<'_>) -> Result<Action> {
    let (space, is_strong, (ty, count)) = (d.space(), is_strong(d), shape(d)?);
    let (mut results, width) = (d.results()?, ty.width());
    if space == Space::Global {
        d.has("nc");
    }
    check_ordering(d, space, is_strong)?;
    if results.len() != count {
        return d.lacks();
    }
    if let Some(places) = in_registers(d, ty, count)? {
        return Ok(step(move |lanes| {
            for (&result, &(row, shift)) in results.iter().zip(&places) {
                let values = lanes.registers[row as usize].map(|it| width.extend(it >> shift));
                lanes.write(result, &values);
            }
            Ok(())
        }));
    }
    // LLVM rounds an aligned load of three elements up to four, so the unused one need not exist.
    while results.len() > count / 2 + 1 && results.last() == Some(&SINK) {
        results.pop();
    }
    let load = [load_as::<u8>, load_as::<u16>, load_as::<u32>, load_as::<u64>];
    Ok(load[ty.bytes().ilog2() as usize](results, d.address(space)?, width, is_strong))
}

fn check_ordering(d: &Decoder<'_>, space: Space, is_strong: bool) -> Result<()> {
    if is_strong && matches!(space, Space::Local | Space::Const | Space::Param) {
        return Err(format!(
            "`{}` is refused: {} memory has no ordered access",
            d.full_name(),
            space.name()
        ));
    }
    Ok(())
}

fn load_as<T: Into<u64>>(
    results: Vec<u32>,
    address: Address,
    width: Width,
    is_strong: bool,
) -> Action {
    let bytes = results.len() * size_of::<T>();
    let read = move |pointer: *mut u8, n| {
        // SAFETY: each caller has a pointer to `bytes`, and one of the elements in them.

        width.extend(unsafe { pointer.cast::<T>().add(n).read_unaligned() }.into())
    };
    step(move |lanes| {
        if is_strong {
            lanes.poll();
        }
        if matches!(address.base, Source::Literal(_))
            && !matches!(address.space, Space::Local | Space::Generic)
        {
            let (at, lane) = (lanes.addresses(&address)(0), lanes.leader());
            let pointer = lanes.pointer(address.space, at, bytes, Access::Load, lane)?;
            results
                .iter()
                .enumerate()
                .for_each(|(n, &row)| lanes.write(row, &[read(pointer, n); WARP]));
        } else {
            let mut pointers = NO_POINTERS;
            lanes.locate(&address, bytes, Access::Load, &mut pointers)?;
            results
                .iter()
                .enumerate()
                .for_each(|(n, &row)| lanes.set(row, |lane| read(pointers[lane], n)));
        }
        Ok(())
    })
}

pub fn store(d: &mut Decoder<'_>) -> Result<Action> {
    let (space, is_strong, (ty, count)) = (d.space(), is_strong(d), shape(d)?);
    check_ordering(d, space, is_strong)?;
    let (places, mask) = (in_registers(d, ty, count)?, ty.width().mask);
    let address = if places.is_none() { Some(d.address(space)?) } else { None };
    // LLVM leaves the parts of an argument that are undefined as `_`.
    let source = |it: &Operand<'_>, d: &mut Decoder<'_>| {
        if *it == Operand::Sink { Ok(d.literal(0)) } else { d.source_of(it, ty) }
    };
    let sources: Vec<_> = d.list()?.into_iter().map(|it| source(it, d)).collect::<Result<_>>()?;
    match (places, address) {
        _ if sources.len() != count => d.lacks(),
        (Some(places), _) => Ok(step(move |lanes| {
            for (&source, &(row, shift)) in sources.iter().zip(&places) {
                let (old, new) = (&lanes.registers[row as usize], lanes.read(source));
                let values = std::array::from_fn(|lane| {
                    old[lane] & !(mask << shift) | (new[lane] & mask) << shift
                });
                lanes.write(row, &values);
            }
            Ok(())
        })),
        (_, Some(address)) if !matches!(address.space, Space::Const | Space::Param) => {
            let store = [store_as::<1>, store_as::<2>, store_as::<4>, store_as::<8>];
            Ok(store[ty.bytes().ilog2() as usize](sources, address))
        }
        _ => Err(format!("`{}` is refused: that memory is read-only", d.full_name())),
    }
}

fn store_as<const BYTES: usize>(sources: Vec<Source>, address: Address) -> Action {
    step(move |lanes| {
        let mut pointers = NO_POINTERS;
        lanes.locate(&address, sources.len() * BYTES, Access::Store, &mut pointers)?;
        lanes.block.world.has_changed |= address.space != Space::Local;
        for (n, &source) in sources.iter().enumerate() {
            let values = lanes.read(source);
            // SAFETY: a running lane's pointer is valid for all elements.
            let write = |lane: usize| unsafe {
                pointers[lane]
                    .add(n * BYTES)
                    .copy_from_nonoverlapping(values[lane].to_le_bytes().as_ptr(), BYTES);
            };
            if lanes.mask == u32::MAX {
                (0..WARP).for_each(write)
            } else {
                each_lane(lanes.mask).for_each(write)
            }
        }
        Ok(())
    })
}

/// Fences and prefetches, which change nothing here. A prefetch may have any address.
pub fn hint(d: &mut Decoder<'_>) -> Result<Action> {
    is_strong(d);
    if d.name.starts_with("prefetch") {
        let space = d.space();
        d.one_of(&["L1", "L2"]);
        d.address(space)?;
    } else if d.name == "pmevent" {
        d.operand()?;
    } else if d.has("proxy") {
        d.choice(&["async"]).and(d.needs(90))?;
        d.space();
    } else {
        d.one_of(&["sc", "gl"]);
    }
    Ok(step(|_| Ok(())))
}
