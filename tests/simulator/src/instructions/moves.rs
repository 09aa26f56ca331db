//! `mov`, the special registers, and the windows of generic addresses.

use super::decoder::Decoder;
use super::loops::{step, vector};
use super::{Action, Result};
use crate::link::Place;
use crate::machine::{Lanes, WARP};
use crate::settings::MULTIPROCESSORS;
use crate::syntax::Operand;
use crate::types::{Kind, Space, Type};

/// How far the clock moves between two readings.
const CYCLES_PER_READING: u64 = 256;

pub fn mov(d: &mut Decoder<'_>) -> Result<Action> {
    let ty = d.ty()?;
    match *d.operands {
        [Operand::List(_), _] | [_, Operand::List(_)] => repack(d, ty),
        [_, Operand::Name(name)] => special(d, name),
        [_, Operand::Variable(..)] => address_of(d, 0),
        _ => d.vector([ty], |[a]| a),
    }
}

/// Joins registers into a wider one, or splits one.
fn repack(d: &mut Decoder<'_>, ty: Type) -> Result<Action> {
    let results = d.results()?;
    let count = if let Some(Operand::List(parts)) = d.operands.first() { parts.len() } else { 1 };
    let [from_bits, to_bits] = [count, results.len()].map(|count| ty.bits / count.max(1) as u32);
    if from_bits > 64 || to_bits > 64 {
        return d.lacks();
    }
    let part = Type::new(Kind::Bits, from_bits);
    let (sources, mask) = (d.sources(part)?, part.width().mask);
    if let ([result], [low, high]) = (&results[..], &sources[..]) {
        return Ok(vector(*result, [*low, *high], move |[low, high]| {
            low & mask | high << from_bits
        }));
    }
    Ok(step(move |lanes| {
        let mut whole = [0_u128; WARP];
        for &source in sources.iter().rev() {
            whole
                .iter_mut()
                .zip(lanes.read(source))
                .for_each(|(it, part)| *it = *it << from_bits | u128::from(part & mask));
        }
        for (n, &result) in results.iter().enumerate() {
            lanes.set(result, |lane| (whole[lane] >> (n as u32 * to_bits)) as u64);
        }
        Ok(())
    }))
}

/// The address of a variable, plus `window`.
fn address_of(d: &mut Decoder<'_>, window: u64) -> Result<Action> {
    let (result, &Operand::Variable(index, offset)) = (d.result()?, d.operand()?) else {
        return d.lacks();
    };
    match d.context.places[index] {
        Place::Fixed(address) => {
            Ok(uniform(result, move |_| (window + address).wrapping_add(offset)))
        }
        Place::Frame(start) => Ok(uniform(result, move |lanes| {
            (window + lanes.current.locals + start).wrapping_add(offset)
        })),
        Place::Registers(_) => d.lacks(),
    }
}

/// `stacksave`: the end of the local memory that is in use.
pub fn stack_top(d: &mut Decoder<'_>) -> Result<Action> {
    d.ty()?;
    Ok(uniform(d.result()?, |lanes| lanes.current.top))
}

pub fn uniform(
    result: u32,
    value: impl Fn(&mut Lanes<'_, '_, '_>) -> u64 + Send + Sync + 'static,
) -> Action {
    step(move |lanes| {
        let value = value(lanes);
        lanes.write(result, &[value; WARP]);
        Ok(())
    })
}

fn special(d: &mut Decoder<'_>, name: &str) -> Result<Action> {
    let (result, _) = (d.result()?, d.operand()?);
    let (stem, axis) = match name.split_once('.') {
        Some((stem, axis @ ("x" | "y" | "z"))) => (stem, usize::from(axis.as_bytes()[0] - b'x')),
        _ => (name, 0),
    };
    let by_lane = |value: fn(u64) -> u64| {
        let values = std::array::from_fn(|lane| value(lane as u64));
        step(move |lanes| {
            lanes.write(result, &values);
            Ok(())
        })
    };
    Ok(match stem {
        "%tid" => step(move |lanes| {
            let values = lanes.warp.thread_index[axis];
            lanes.write(result, &values);
            Ok(())
        }),
        "%ntid" => uniform(result, move |it| it.block.launch.threads[axis].into()),
        "%ctaid" => uniform(result, move |it| it.block.block_index[axis].into()),
        "%nctaid" => uniform(result, move |it| it.block.launch.blocks[axis].into()),
        "%cluster_ctarank" => uniform(result, |it| it.block.rank as u64),
        "%warpid" => uniform(result, |it| it.warp.index as u64),
        "%smid" => {
            uniform(result, |it| u64::from(it.block.block_index[0]) % MULTIPROCESSORS as u64)
        }
        "%nsmid" => uniform(result, |_| MULTIPROCESSORS as u64),
        "%dynamic_smem_size" => {
            uniform(result, |it| it.block.launch.shared.last().map_or(0, |it| it.len as u64))
        }
        "%clock" | "%clock64" | "%globaltimer" => uniform(result, |lanes| {
            *lanes.block.world.clock += CYCLES_PER_READING;
            lanes.block.world.has_changed = true;
            *lanes.block.world.clock
        }),
        "%laneid" => by_lane(|lane| lane),
        "%lanemask_eq" => by_lane(|lane| 1 << lane),
        "%lanemask_lt" => by_lane(|lane| !(!0 << lane)),
        "%lanemask_le" => by_lane(|lane| !(!1 << lane)),
        "%lanemask_ge" => by_lane(|lane| !0 << lane),
        "%lanemask_gt" => by_lane(|lane| !1 << lane),
        _ => {
            return Err(format!("`{name}` is not declared, or the simulator lacks this use of it"));
        }
    })
}

pub fn window(d: &mut Decoder<'_>) -> Result<Action> {
    let space = d.space();
    let window = space.window();
    if space == Space::Generic {
        return d.lacks();
    }
    if d.name == "isspacep" {
        let nested = [(Space::Global, Space::Param), (Space::Cluster, Space::Shared)];
        let is_within = move |found| found == space || nested.contains(&(space, found));
        return d.scalar([Type::U64], move |[a]| is_within(Space::of(a)).into());
    }
    d.choice(&["u64"])?;
    if d.has("to") && space != Space::Global {
        // From another window the result is undefined, so it is one that no access gets away with.
        d.vector([Type::U64], move |[a]| {
            if a >> 32 == window >> 32 { a - window } else { u64::from(a as u32 | 1 << 31) }
        })
    } else if let [_, Operand::Variable(..)] = d.operands {
        address_of(d, window)
    } else {
        d.vector([Type::U64], move |[a]| a.wrapping_add(window))
    }
}
