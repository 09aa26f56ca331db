//! The barrier of a cluster, and the addresses of its blocks' shared memory.

use super::decoder::Decoder;
use super::loops::step;
use super::{Action, Result};
use crate::machine::{Event, each_lane, misuse};
use crate::types::{SHARED_BITS, Space, Type};

/// No cluster has such a block, so an access to it is reported.
const NO_RANK: u64 = 100;

pub fn barrier(d: &mut Decoder<'_>) -> Result<Action> {
    d.needs(90)?;
    d.is_aligned = d.has("aligned");
    d.one_of(&["release", "relaxed", "acquire"]);
    if d.choice(&["arrive", "wait"])? == "wait" {
        return Ok(Action::Await(Event::ClusterBarrier));
    }
    Ok(step(|lanes| {
        let again = lanes.mask & (lanes.warp.arrived | lanes.warp.cleared);
        if let Some(lane) = each_lane(again).next() {
            return misuse(lane, "a thread arrives at the cluster's barrier twice without a wait");
        }
        lanes.warp.arrived |= lanes.mask;
        lanes.block.world.has_changed = true;
        Ok(())
    }))
}

/// `mapa`.
pub fn map(d: &mut Decoder<'_>) -> Result<Action> {
    d.needs(90)?;
    let (space, ty) = (d.space(), d.scalar_type()?);
    if !matches!(
        (space, ty),
        (Space::Generic | Space::Cluster, Type::U64) | (Space::Cluster, Type::U32)
    ) {
        return d.lacks();
    }
    let (result, address, rank) = (d.result()?, d.source(ty)?, d.source(Type::U32)?);
    let window = if space == Space::Generic { Space::Shared.window() } else { 0 };
    Ok(step(move |lanes| {
        let (addresses, ranks) = (*lanes.read(address), *lanes.read(rank));
        let own = lanes.block.rank as u64;
        lanes.set(result, |lane| {
            let (address, rank) = (addresses[lane] & ty.width().mask, ranks[lane] as u32);
            let rank =
                if address >> 32 == window >> 32 { NO_RANK.min(rank.into()) } else { NO_RANK };
            let peer = if rank == own { 0 } else { rank + 1 };
            window + (peer << SHARED_BITS) + address % (1 << SHARED_BITS)
        });
        Ok(())
    }))
}
