//! Bulk copies to global memory, which read their source as late as they may.

use super::lanes::Environment;
use crate::tensor_map::{Corner, TensorMap};

pub struct PendingStore {
    pub lane: usize,
    pub line: u32,
    /// How many groups its lane has committed since.
    pub age: u64,
    pub map: TensorMap,
    pub corner: Corner,
    pub from: usize,
}

impl PendingStore {
    pub fn finish(&self, block: &mut Environment<'_, '_>) -> Result<(), String> {
        let Self { map, corner, from, .. } = *self;
        let tile = map.swizzled(&block.shared()[from..][..map.tile_bytes()], from);
        for (part, address) in map.rows(corner) {
            let (row, device) = (&tile[part], Some(block.launch.module.device));
            let region = block.world.memory.region(address, row.len(), device);
            let region = region.map_err(|why| format!("a bulk store at {address:#x} is {why}"))?;
            // SAFETY: the region holds the row.
            unsafe { region.pointer(address, 0).copy_from_nonoverlapping(row.as_ptr(), row.len()) };
        }
        block.world.has_changed = true;
        Ok(())
    }
}
