//! A device's master copy of each constant, from which the images' copies are refreshed.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use kernite_abi::IdBytes;

use super::ConstantEntry;
use crate::backend::Master;
use crate::backend::{Access, Placement};
use crate::host::device::connection::{Connection, drop_unheard};
use crate::host::graph::capture::Bypass;
use crate::host::memory::allocation::{Allocation, Role};
use crate::image::registry::IdMap;
use crate::{Device, Result};

/// The master copies on one device, each made at its first use.
#[derive(Default)]
pub struct Masters(pub IdMap<Master>);

impl Master {
    /// An access to `bytes` of the value, from `offset`.
    pub fn part(&self, offset: usize, bytes: usize, writes: bool) -> Access {
        Access { address: self.memory.address + offset, bytes, writes, ..self.memory }
    }

    /// Overwrites the part at `offset` with `value`.
    ///
    /// # Safety
    ///
    /// The constant must stay a valid value of its type.
    pub unsafe fn upload<V: ?Sized>(
        &mut self,
        device: &Device,
        offset: usize,
        value: &V,
    ) -> Result<()> {
        let to = self.part(offset, size_of_val(value), true);
        if to.bytes == 0 {
            return Ok(());
        }
        device.connection().captures.admit(Bypass::Write, &[to])?;
        self.version += 1;
        // SAFETY: the caller vouches for the range.
        unsafe { device.backend().upload(to, std::ptr::from_ref(value).cast()) }
    }
}

impl Masters {
    /// The master copy of the constant `id`.
    pub fn get(&mut self, id: IdBytes, connection: &Arc<Connection>) -> Result<&mut Master> {
        let vacant = match self.0.entry(id) {
            Entry::Occupied(entry) => return Ok(entry.into_mut()),
            Entry::Vacant(entry) => entry,
        };
        let constant = ConstantEntry::find(id);
        let bytes = constant.allocation().size;
        let allocation =
            Allocation::new(connection, Placement::Device, bytes.max(1))?.with_role(Role::Constant);
        let (memory, _owner) = (allocation.whole(false), Box::new(allocation));
        let master =
            Master { name: constant.name, memory, version: 1, bindings: Vec::new(), _owner };
        let to = master.part(0, bytes, true);
        // SAFETY: both sides have `bytes` bytes.
        let upload = || unsafe { connection.backend.upload(to, constant.initial()) };
        if let Some(Err(error)) = (bytes > 0).then(upload) {
            drop_unheard(master);
            return Err(error);
        }
        Ok(vacant.insert(master))
    }
}
