//! `mbarrier`. A phase that has bulk copies completes only when a thread asks, so a missing wait shows.

use super::access::is_strong;
use super::decoder::Decoder;
use super::loops::step;
use super::{Action, Outcome, Result};
use crate::link::SINK;
use crate::machine::{Access, Lanes, Mbarrier, each_lane, misuse};
use crate::types::{Space, Type};

/// Of arrivals and of bytes.
const MAX_COUNT: u32 = (1 << 20) - 1;

pub fn operation(d: &mut Decoder<'_>) -> Result<Action> {
    let name = d.choice(&["init", "inval", "arrive", "try_wait"])?;
    let expects = name == "arrive" && d.has("expect_tx");
    let (space, _, _) = (d.space(), is_strong(d), d.choice(&["b64"])?);
    d.needs(if expects || name == "try_wait" { 90 } else { 80 })?;
    let result = if matches!(name, "init" | "inval") { SINK } else { d.result()? };
    let is_local = matches!(space, Space::Generic | Space::Shared);
    if !(is_local || (name, space) == ("arrive", Space::Cluster))
        || name == "try_wait" && !d.has("parity")
    {
        return d.lacks();
    }
    let address = d.address(space)?;
    let has_number = name == "init" || name == "try_wait" || expects || !d.operands.is_empty();
    let number = if has_number { d.source(Type::U32)? } else { d.literal(1) };
    Ok(step(move |lanes| {
        for lane in each_lane(lanes.mask) {
            let (at, number) = (lanes.addresses(&address)(lane), lanes.read(number)[lane] as u32);
            let (rank, at) = locate(lanes, address.space, at, lane)?;
            if rank != lanes.block.rank && (name != "arrive" || result != SINK) {
                return misuse(lane, "a peer's mbarrier only takes arrivals, and gives no result");
            } else if number > MAX_COUNT || number == 0 && name != "try_wait" && !expects {
                return misuse(lane, format!("an mbarrier cannot count {number}"));
            }
            let memory = &mut lanes.block.cluster[rank];
            if name == "init" {
                memory
                    .barriers
                    .insert(at, Mbarrier { arrivals_per_phase: number, ..Mbarrier::default() });
            }
            let Some(barrier) = memory.barriers.get_mut(&at) else { return uninitialised(lane) };
            let mut value = barrier.phase;
            match name {
                "inval" if !barrier.loads.is_empty() => {
                    return misuse(lane, "an mbarrier is invalidated with a copy in flight");
                }
                "inval" => drop(memory.barriers.remove(&at)),
                "arrive" => {
                    barrier.arrivals += if expects { 1 } else { number };
                    barrier.missing_bytes += if expects { number.into() } else { 0 };
                    if barrier.arrivals > barrier.arrivals_per_phase {
                        return misuse(lane, "a phase of an mbarrier gets too many arrivals");
                    } else if barrier.loads.is_empty() {
                        barrier.settle(&mut memory.bytes);
                    }
                }
                "try_wait" => {
                    let is_current = barrier.phase % 2 == u64::from(number % 2);
                    let completes = is_current && barrier.settle(&mut memory.bytes);
                    lanes.block.world.has_changed |= completes;
                    value = (!is_current || completes).into();
                }
                _ => {}
            }
            lanes.registers[result as usize][lane] = value;
        }
        if name == "try_wait" {
            lanes.poll();
        } else {
            lanes.block.world.has_changed = true;
        }
        Ok(())
    }))
}

/// The rank of its block, and its address there.
pub fn locate(
    lanes: &mut Lanes<'_, '_, '_>,
    space: Space,
    address: u64,
    lane: usize,
) -> Outcome<(usize, usize)> {
    if space == Space::Generic && !matches!(Space::of(address), Space::Shared | Space::Cluster) {
        return misuse(lane, "an mbarrier is in the wrong space: it must be in shared memory");
    }
    lanes.pointer(space, address, 8, Access::Atomic, lane).map(|_| lanes.home(address))
}

pub fn uninitialised<T>(lane: usize) -> Outcome<T> {
    misuse(lane, "the mbarrier is not initialised")
}
