//! Matrices that are spread over a warp.
//!
//! In a tile of eight rows, four neighbouring lanes hold one row between them.

use super::decoder::Decoder;
use super::formats::NEAREST;
use super::loops::step;
use super::{Action, Outcome, Result};
use crate::machine::{Access, Lanes, NO_POINTERS, Source, WARP, each_lane, misuse};
use crate::types::{Kind, Space, Type};

pub fn take_warp_modifiers(d: &mut Decoder<'_>) -> Result<()> {
    d.is_aligned = true;
    d.choice(&["sync"]).and(d.choice(&["aligned"])).map(drop)
}

fn check_whole_warp(lanes: &Lanes<'_, '_, '_>) -> Outcome<()> {
    if lanes.mask != u32::MAX
        && lanes.block.launch.has_panicked(lanes.block.world.memory) != Some(true)
    {
        return misuse(
            lanes.leader(),
            format!("a matrix instruction needs all 32 lanes, and has {:#x}", lanes.mask),
        );
    }
    Ok(())
}

/// `ldmatrix` and `stmatrix`. Each lane gives the address of one row of eight 16-bit elements.
pub fn transfer(d: &mut Decoder<'_>) -> Result<Action> {
    let is_load = d.name == "ldmatrix";
    take_warp_modifiers(d).and(d.needs(if is_load { 75 } else { 90 }))?;
    d.choice(&["m8n8"]).and(d.choice(&["b16"]))?;
    let count = usize::from(d.choice(&["x1", "x2", "x4"])?.as_bytes()[1] - b'0');
    let (space, is_transposed) = (d.space(), d.has("trans"));
    let results = if is_load { d.results()? } else { Vec::new() };
    let address = d.address(space)?;
    let sources = if is_load { Vec::new() } else { d.sources(Type::U32)? };
    if results.len() + sources.len() != count || !matches!(space, Space::Shared | Space::Generic) {
        return d.lacks();
    }
    Ok(step(move |lanes| {
        check_whole_warp(lanes)?;
        let (all, givers) = (lanes.mask, lanes.mask & u32::MAX >> (WARP - 8 * count));
        if givers == 0 {
            return Ok(());
        }
        if let Some(lane) = each_lane(givers).find(|&it| {
            space == Space::Generic && Space::of(lanes.addresses(&address)(it)) != Space::Shared
        }) {
            return misuse(
                lane,
                "a row of a matrix is in the wrong space: it must be in shared memory",
            );
        }
        lanes.mask = givers;
        let (access, mut rows) = (if is_load { Access::Load } else { Access::Store }, NO_POINTERS);
        lanes.locate(&address, 16, access, &mut rows)?;
        lanes.mask = all;
        let element = |tile: usize, lane: usize, half: usize| {
            let (row, column) = (lane / 4, lane % 4 * 2 + half);
            let (row, column) =
                if is_transposed { (8 * tile + column, row) } else { (8 * tile + row, column) };
            (givers >> row & 1 == 1).then(|| rows[row].cast::<u16>().wrapping_add(column))
        };
        let read = |place: Option<*mut u16>| {
            // SAFETY: the element is in a row that was located.

            place.map_or(0, |it| u64::from(unsafe { it.read_unaligned() }))
        };
        for (tile, &row) in results.iter().enumerate() {
            lanes
                .set(row, |lane| read(element(tile, lane, 0)) | read(element(tile, lane, 1)) << 16);
        }
        for (tile, &source) in sources.iter().enumerate() {
            for (lane, half) in each_lane(all).flat_map(|lane| [(lane, 0), (lane, 1)]) {
                if let Some(place) = element(tile, lane, half) {
                    // SAFETY: the element is in a row that was located.
                    unsafe {
                        place.write_unaligned((lanes.read(source)[lane] >> (16 * half)) as u16)
                    };
                }
            }
        }
        Ok(())
    }))
}

/// `mma` on floats. The manual leaves the order and the rounding of the sum open, but for `f64`.
pub fn multiply(d: &mut Decoder<'_>) -> Result<Action> {
    take_warp_modifiers(d)?;
    d.choice(&["row"]).and(d.choice(&["col"]))?;
    let shape = d.choice(&["m16n8k16", "m16n8k8", "m8n8k4"])?;
    let (result, input, other_input, addend) = (d.ty()?, d.ty()?, d.ty()?, d.ty()?);
    let (rows, depth, capability) = match (shape, input.bits) {
        _ if !input.is_float() || input != other_input || result != addend => return d.lacks(),
        ("m16n8k8", 16) => (16, 8, if input.kind == Kind::Float { 75 } else { 80 }),
        ("m16n8k16", 16) => (16, 16, 80),
        ("m16n8k16", 64) => (16, 16, 90),
        ("m8n8k4", 64) => (8, 4, 80),
        _ => return d.lacks(),
    };
    d.needs(capability)?;
    d.has("rn");
    let (results, a, b, c) =
        (d.results()?, d.sources(input)?, d.sources(input)?, d.sources(addend)?);
    let [per_input, per_result] = [input, result].map(|ty| if ty.bits == 16 { 2 } else { 1 });
    let sizes = [
        a.len() * per_input,
        b.len() * per_input,
        c.len() * per_result,
        results.len() * per_result,
    ];
    if sizes != [rows * depth, depth * 8, rows * 8, rows * 8].map(|elements| elements / WARP) {
        return d.lacks();
    }
    Ok(step(move |lanes| {
        check_whole_warp(lanes)?;
        // The rows of `a`, and the columns of `b`.
        let gather = |registers: &[Source], tiles_down: usize| {
            let mut lines = [[0.0; 16]; 16];
            for (tile, &source) in registers.iter().enumerate() {
                for (lane, &bits) in lanes.read(source).iter().enumerate() {
                    let line = &mut lines[tile % tiles_down * 8 + lane / 4]
                        [(tile / tiles_down * 4 + lane % 4) * per_input..];
                    (0..per_input).for_each(|half| line[half] = input.widen(bits >> (16 * half)));
                }
            }
            lines
        };
        let (a, b, mut sums) = (gather(&a, rows / 8), gather(&b, 1), [[0; WARP]; 4]);
        for (n, lane) in (0..rows / 4).flat_map(|n| (0..WARP).map(move |lane| (n, lane))) {
            let (register, shift) = (n / per_result, n % per_result * 16);
            let terms = a[n / 2 * 8 + lane / 4][..depth].iter().zip(&b[lane % 4 * 2 + n % 2]);
            let start = addend.widen(lanes.read(c[register])[lane] >> shift);
            sums[register][lane] |= result
                .narrow(terms.fold(start, |sum, (a, b)| a.mul_add(*b, sum)), NEAREST)
                << shift;
        }
        results.iter().zip(&sums).for_each(|(&row, values)| lanes.write(row, values));
        Ok(())
    }))
}
