//! `cp.async.bulk.tensor`: copies of a box between a tensor and shared memory.

use std::slice;

use super::decoder::Decoder;
use super::loops::step;
use super::{Action, Outcome, Result, mbarrier};
use crate::machine::{Access, Lanes, PendingStore, Source, each_lane, misuse};
use crate::syntax::Operand;
use crate::tensor_map::{Corner, MAX_AXES, TensorMap};
use crate::types::{Kind, SHARED_BITS, Space, Type};

const TILE_ALIGN: usize = 128;
const MAP_ALIGN: usize = 64;

pub fn copy(d: &mut Decoder<'_>) -> Result<Action> {
    d.choice(&["async"]).and(d.needs(90))?;
    match d.choice(&["tensor", "commit_group", "wait_group"])? {
        "commit_group" => Ok(step(|lanes| {
            let own = lanes.warp.stores.iter_mut().filter(|it| lanes.mask >> it.lane & 1 == 1);
            own.for_each(|store| store.age += 1);
            Ok(())
        })),
        "wait_group" => {
            d.has("read");
            let &Operand::Integer(pending) = d.operand()? else { return d.lacks() };
            Ok(step(move |lanes| {
                let is_due =
                    |it: &mut PendingStore| lanes.mask >> it.lane & 1 == 1 && it.age > pending;
                for store in lanes.warp.stores.extract_if(.., is_due) {
                    store.finish(lanes.block).or_else(|why| misuse(store.lane, why))?;
                }
                Ok(())
            }))
        }
        _ => {
            d.has("tile");
            match [d.space(), d.space()] {
                [Space::Cluster, Space::Global] => load(d),
                [Space::Global, Space::Shared] => store(d),
                _ => d.lacks(),
            }
        }
    }
}

/// The operand `[map, {x, y, …}]`.
struct TensorOperand {
    map: Source,
    corner: Vec<Source>,
}

impl TensorOperand {
    fn new(d: &mut Decoder<'_>) -> Result<Self> {
        let axes = usize::from(d.choice(&["1d", "2d", "3d", "4d", "5d"])?.as_bytes()[0] - b'0');
        match d.list()?[..] {
            [map, Operand::List(corner)] if corner.len() == axes => Ok(Self {
                map: d.source_of(map, Type::U64)?,
                corner: corner
                    .iter()
                    .map(|it| d.source_of(it, Type::U32))
                    .collect::<Result<_>>()?,
            }),
            _ => d.lacks(),
        }
    }

    fn read(&self, lanes: &mut Lanes<'_, '_, '_>, lane: usize) -> Outcome<(TensorMap, Corner)> {
        let (address, mut corner) = (lanes.read(self.map)[lane], [0; MAX_AXES]);
        if !matches!(Space::of(address), Space::Global | Space::Param | Space::Const) {
            return misuse(lane, "a tensor map is in the wrong space");
        }
        let shape = (size_of::<[u64; 16]>(), MAP_ALIGN);
        let words = lanes.span(Space::Generic, address, shape, Access::Load, lane)?;
        // SAFETY: the pointer is valid for as many.
        let map = TensorMap::decode(unsafe { words.cast::<[u64; 16]>().read_unaligned() });
        let Some(map) = map.filter(|map| map.axes == self.corner.len()) else {
            return misuse(
                lane,
                format!("{address:#x} is no tensor map of {} axes", self.corner.len()),
            );
        };
        for (at, &source) in corner.iter_mut().zip(&self.corner) {
            *at = (lanes.read(source)[lane] as i32).into();
        }
        match corner[0] * map.strides[0] as i64 {
            start if start % 16 == 0 => Ok((map, corner)),
            start => misuse(
                lane,
                format!("a box starts at byte {start} of a row, which is no multiple of 16"),
            ),
        }
    }
}

/// The destination holds noise until the barrier's phase completes.
fn load(d: &mut Decoder<'_>) -> Result<Action> {
    d.choice(&["mbarrier::complete_tx::bytes"])?;
    let (to, tensor) = (d.address(Space::Cluster)?, TensorOperand::new(d)?);
    let barrier = d.address(Space::Cluster)?;
    let blocks =
        d.has("multicast::cluster").then(|| d.source(Type::new(Kind::Bits, 16))).transpose()?;
    Ok(step(move |lanes| {
        for lane in each_lane(lanes.mask) {
            let (map, corner) = tensor.read(lanes, lane)?;
            let mut tile = vec![0; map.tile_bytes()];
            for (part, address) in map.rows(corner) {
                let row =
                    lanes.span(Space::Global, address, (part.len(), 1), Access::Load, lane)?;
                // SAFETY: the pointer is valid for as many.
                tile[part.clone()]
                    .copy_from_slice(unsafe { slice::from_raw_parts(row, part.len()) });
            }
            let places = [&to, &barrier].map(|it| lanes.addresses(it)(lane));
            let Some(blocks) = blocks else {
                send(lanes, (&map, &tile), places, lane)?;
                continue;
            };
            for rank in each_lane((lanes.read(blocks)[lane] as u16).into()) {
                let theirs = places.map(|it| (rank + 1) << SHARED_BITS | lanes.home(it).1);
                send(lanes, (&map, &tile), theirs.map(|it| it as u64), lane)?;
            }
        }
        Ok(())
    }))
}

fn send(
    lanes: &mut Lanes<'_, '_, '_>,
    (map, tile): (&TensorMap, &[u8]),
    [to, barrier]: [u64; 2],
    lane: usize,
) -> Outcome<()> {
    lanes.span(Space::Cluster, to, (tile.len(), TILE_ALIGN), Access::Store, lane)?;
    let ((rank, to), barrier) =
        (lanes.home(to), mbarrier::locate(lanes, Space::Cluster, barrier, lane)?);
    if barrier.0 != rank {
        return misuse(lane, "a copy's mbarrier is not in the block of its destination");
    }
    let memory = &mut lanes.block.cluster[rank];
    let Some(barrier) = memory.barriers.get_mut(&barrier.1) else {
        return mbarrier::uninitialised(lane);
    };
    barrier.missing_bytes -= tile.len() as i64;
    barrier.loads.push((to, map.swizzled(tile, to)));
    lanes.block.world.noise.fill(&mut memory.bytes[to..][..tile.len()]);
    lanes.block.world.has_changed = true;
    Ok(())
}

fn store(d: &mut Decoder<'_>) -> Result<Action> {
    d.choice(&["bulk_group"])?;
    let (tensor, from, line) = (TensorOperand::new(d)?, d.address(Space::Shared)?, d.line());
    Ok(step(move |lanes| {
        for lane in each_lane(lanes.mask) {
            let ((map, corner), from) = (tensor.read(lanes, lane)?, lanes.addresses(&from)(lane));
            if corner.iter().any(|&at| at < 0) {
                return misuse(lane, "a bulk store has a negative coordinate");
            }
            lanes.span(Space::Shared, from, (map.tile_bytes(), TILE_ALIGN), Access::Load, lane)?;
            lanes.warp.stores.push(PendingStore {
                lane,
                line,
                age: 0,
                map,
                corner,
                from: from as usize,
            });
        }
        Ok(())
    }))
}
