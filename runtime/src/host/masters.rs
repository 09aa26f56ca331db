//! A device's master copy of each constant, from which the images' copies are refreshed.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use kernite_abi::{IdBytes, id_bytes};

use super::constant::ConstantEntry;
use crate::Result;
use crate::backend::Memory;

/// The master copies on one device, each made at its first use.
#[derive(Default)]
pub(crate) struct Masters(HashMap<IdBytes, Master>);

/// The current value of one constant.
#[derive(Clone, Copy)]
pub(crate) struct Master {
    pub address: usize,
    pub bytes: usize,
    /// Counts the writes, from 1.
    pub version: u64,
}

impl Masters {
    /// The master copy of the constant `id`.
    pub fn get(&mut self, id: IdBytes, memory: &dyn Memory) -> Result<&mut Master> {
        let vacant = match self.0.entry(id) {
            Entry::Occupied(entry) => return Ok(entry.into_mut()),
            Entry::Vacant(entry) => entry,
        };
        let constant = inventory::iter::<ConstantEntry>()
            .find(|constant| id_bytes(constant.allocation().id) == id)
            .expect("`#[constant]` registers every constant");
        let bytes = constant.allocation().size;
        let address = memory.allocate(bytes.max(1))?;
        // SAFETY: the allocation is new, and both sides have `bytes` bytes.
        unsafe {
            let uploaded = memory.upload(address, constant.initial(), bytes);
            uploaded.inspect_err(|_| memory.free(address, bytes.max(1)))?;
        }
        Ok(vacant.insert(Master { address, bytes, version: 1 }))
    }

    /// The address of each master copy that exists.
    pub fn addresses(&self) -> impl Iterator<Item = (IdBytes, usize)> {
        self.0.iter().map(|(&id, master)| (id, master.address))
    }

    /// Frees them all.
    pub fn release(&mut self, memory: &dyn Memory) {
        for (_, master) in self.0.drain() {
            // SAFETY: this is the allocation that `get` made, and it is forgotten here.
            unsafe { memory.free(master.address, master.bytes.max(1)) }
        }
    }
}
