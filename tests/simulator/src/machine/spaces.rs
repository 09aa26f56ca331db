//! Finds the bytes behind each lane's address, or says why it has none.

use super::lanes::{Lanes, Misuse, Source, WARP, each_lane, misuse};
use crate::link::Extent;
use crate::memory::Region;
use crate::types::{SHARED_BITS, Space};

#[derive(Clone, Copy)]
pub struct Address {
    pub space: Space,
    pub base: Source,
    pub offset: u64,
    /// The bits that count, as an address may have only 32.
    pub mask: u64,
    /// Whether it counts from the running function's local memory.
    pub is_in_frame: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Load,
    Store,
    Atomic,
}

pub type Pointers = [*mut u8; WARP];
pub const NO_POINTERS: Pointers = [std::ptr::null_mut(); WARP];

impl Lanes<'_, '_, '_> {
    /// Each lane's value of an address.
    #[inline(always)]
    pub fn addresses(&self, address: &Address) -> impl Fn(usize) -> u64 {
        let frame = if address.is_in_frame { self.current.locals } else { 0 };
        let (row, offset, mask) =
            (self.read(address.base), address.offset.wrapping_add(frame), address.mask);
        move |lane| row[lane].wrapping_add(offset) & mask
    }

    /// Gives each running lane a pointer that is valid for `bytes` until the instruction ends.
    pub fn locate(
        &mut self,
        address: &Address,
        bytes: usize,
        access: Access,
        pointers: &mut Pointers,
    ) -> Result<(), Box<Misuse>> {
        let (leader, mask) = (self.leader(), self.mask);
        let first = self.addresses(address)(leader);
        let region = self.region(address.space, first, (bytes, bytes), access, leader)?;
        let mut strays = 0;
        {
            // All lanes are usually in one region.
            let (of, room) = (self.addresses(address), (region.len - bytes) as u64);
            let mut place = |lane: usize| {
                let fits =
                    (of(lane).wrapping_sub(region.start) <= room) & is_aligned(of(lane), bytes);
                strays |= u64::from(!fits) << lane;
                pointers[lane] = region.pointer(of(lane), lane);
            };
            if self.is_sparse() {
                each_lane(mask).for_each(place)
            } else {
                (0..WARP).for_each(&mut place)
            }
        }
        for lane in each_lane(strays as u32 & mask) {
            let at = self.addresses(address)(lane);
            pointers[lane] = self.pointer(address.space, at, bytes, access, lane)?;
        }
        Ok(())
    }

    /// The same for one lane.
    #[inline(never)]
    pub fn pointer(
        &mut self,
        space: Space,
        address: u64,
        bytes: usize,
        access: Access,
        lane: usize,
    ) -> Result<*mut u8, Box<Misuse>> {
        self.span(space, address, (bytes, bytes), access, lane)
    }

    /// Bytes that a copy engine or a tensor core reaches, from a multiple of `align` on.
    pub fn span(
        &mut self,
        space: Space,
        address: u64,
        (bytes, align): (usize, usize),
        access: Access,
        lane: usize,
    ) -> Result<*mut u8, Box<Misuse>> {
        Ok(self.region(space, address, (bytes, align), access, lane)?.pointer(address, lane))
    }

    /// The block's rank and the address there, for an address in the cluster that has been checked.
    pub fn home(&self, address: u64) -> (usize, usize) {
        let (peer, offset) = (address as u32 >> SHARED_BITS, address % (1 << SHARED_BITS));
        ((peer as usize).checked_sub(1).unwrap_or(self.block.rank), offset as usize)
    }

    /// The variable or the allocation that an access lies in.
    #[inline(always)]
    fn region(
        &mut self,
        space: Space,
        address: u64,
        (bytes, align): (usize, usize),
        access: Access,
        lane: usize,
    ) -> Result<Region, Box<Misuse>> {
        let found = self.search(space, address, bytes, access).and_then(|region| {
            if is_aligned(address, align) { Ok(region) } else { Err("misaligned".into()) }
        });
        found.or_else(|why| {
            let kind = ["load", "store", "atomic"][access as usize];
            misuse(
                lane,
                format!("a {} {kind} of {bytes} bytes at {address:#x} is {why}", space.name()),
            )
        })
    }

    #[inline(always)]
    fn search(
        &mut self,
        named: Space,
        address: u64,
        bytes: usize,
        access: Access,
    ) -> Result<Region, String> {
        let (space, window) = match (named, Space::of(address)) {
            // The window of the parameters is part of the global one.
            (Space::Generic, space) | (Space::Global, space @ Space::Param) => {
                (space, space.window())
            }
            (_, Space::Global) if named == Space::Global || address < 1 << 31 => (named, 0),
            (_, Space::Global) => return Err("out of bounds, or in the wrong space".into()),
            (_, other) => {
                return Err(format!(
                    "in the wrong space: it is a generic address of {} memory",
                    other.name()
                ));
            }
        };
        match (space, access) {
            (Space::Const | Space::Param, Access::Store | Access::Atomic) => {
                return Err(format!("in {} memory, which is read-only", space.name()));
            }
            (Space::Local, Access::Atomic) => {
                return Err("in local memory, which has no atomics".into());
            }
            _ => {}
        }
        let (mut rank, mut at) = (self.block.rank, address - window);
        if space == Space::Cluster {
            let (peer, offset) = self.home(at);
            match self.block.cluster.get(peer) {
                None => return Err("out of bounds: the cluster has no such block".into()),
                Some(memory) if memory.has_ended => {
                    return Err(format!("in the block of rank {peer}, which has ended"));
                }
                Some(_) => (rank, at) = (peer, offset as u64),
            }
        }
        let (launch, window) = (self.block.launch, address - at);
        let holds = |extent: &Extent, base: u64| {
            base + extent.start <= at && at + bytes as u64 <= base + extent.end()
        };
        let region = |extent: &Extent, base: u64, memory: *mut u8, lane_stride| {
            let (start, len) = (base + extent.start, extent.len);
            Region {
                start: window + start,
                len,
                host: memory.wrapping_add(start as usize),
                lane_stride,
            }
        };
        let (module, memory) = (&launch.module, &self.block.world.memory);
        match space {
            Space::Generic | Space::Global => memory.region(at, bytes, Some(module.device)),
            Space::Shared | Space::Cluster | Space::Param => {
                let (extents, memory) = match space {
                    Space::Param => {
                        (&launch.entry().parameters, launch.parameters.as_ptr().cast_mut())
                    }
                    _ => (&launch.shared, self.block.cluster[rank].bytes.as_mut_ptr()),
                };
                let found = extents.iter().find(|extent| holds(extent, 0));
                found
                    .map(|extent| region(extent, 0, memory, 0))
                    .ok_or_else(|| outside(at, extents.iter().map(|it| (it, 0))))
            }
            Space::Const => {
                let Some((extent, stored)) = module.constants.iter().find(|(it, _)| holds(it, 0))
                else {
                    return Err(outside(at, module.constants.iter().map(|(it, _)| (it, 0))));
                };
                Ok(Region { start: window + extent.start, ..memory.region(*stored, 0, None)? })
            }
            Space::Local => {
                let stacks = self.warp.stacks.as_mut_ptr();
                let live = std::iter::once(&self.current).chain(self.callers.iter().rev());
                let locals = live.flat_map(|it| {
                    module.functions[it.function]
                        .frame
                        .locals
                        .iter()
                        .map(|extent| (extent, it.locals))
                });
                let found = locals.clone().find(|&(extent, base)| holds(extent, base));
                found
                    .map(|(extent, base)| region(extent, base, stacks, launch.stack_bytes))
                    .ok_or_else(|| outside(at, locals))
            }
        }
    }
}

#[inline(always)]
fn is_aligned(address: u64, bytes: usize) -> bool {
    address & (bytes.next_power_of_two() as u64 - 1) == 0
}

/// Names the nearest of some variables, each of which counts from a base.
#[cold]
fn outside<'a>(address: u64, extents: impl Iterator<Item = (&'a Extent, u64)>) -> String {
    let distance = |&(it, base): &(&Extent, u64)| {
        address.abs_diff(address.clamp(base + it.start, base + it.end()))
    };
    match extents.min_by_key(distance) {
        Some((Extent { name, start, len }, base)) => {
            format!(
                "out of bounds: at offset {} of `{name}`, which has {len} bytes",
                address.wrapping_sub(base + start) as i64
            )
        }
        None => "out of bounds: that space has no variable".into(),
    }
}
