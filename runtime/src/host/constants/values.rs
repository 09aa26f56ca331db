//! A device's value of each constant, from which the images' copies are refreshed.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use kernite_abi::IdBytes;

use super::ConstantEntry;
use crate::backend::{Access, ConstantValue, DEFAULT_STREAM, Placement, StreamId};
use crate::host::device::connection::{Connection, drop_unreported};
use crate::host::graph::capture::Uncaptured;
use crate::host::memory::allocation::{Allocation, Role};
use crate::image::registry::IdMap;
use crate::{Device, Result};

/// The constants' values on one device, each made at its first use.
#[derive(Default)]
pub struct Values(pub IdMap<ConstantValue>);

impl ConstantValue {
    /// An access to `bytes` of the value, from `offset`.
    pub fn part(&self, offset: usize, bytes: usize, writes: bool) -> Access {
        Access { address: self.memory.address + offset, bytes, writes, ..self.memory }
    }

    /// Has the graph that captures `stream` write the present value to `to`, an image's copy.
    ///
    /// Its replays are not seen, so they could not be put in order with writes of the value itself.
    #[cold]
    pub fn record_snapshot(&self, device: &Device, stream: StreamId, to: Access) -> Result<()> {
        let mut snapshot = Allocation::new(device.connection(), Placement::Device, to.bytes)?;
        snapshot.role = Role::Constant;
        let (driver, value) = (device.driver(), self.part(0, to.bytes, false));
        // SAFETY: all three have the constant's size.
        let recorded = unsafe {
            let taken = driver.copy(DEFAULT_STREAM, snapshot.whole(true), value);
            taken.and_then(|()| driver.copy(stream, to, snapshot.whole(false)))
        };
        drop_unreported(snapshot);
        recorded
    }

    /// Writes `part` at `offset`.
    ///
    /// # Safety
    ///
    /// The constant must stay a valid value of its type.
    pub unsafe fn upload<V: ?Sized>(
        &mut self,
        device: &Device,
        offset: usize,
        part: &V,
    ) -> Result<()> {
        let to = self.part(offset, size_of_val(part), true);
        if to.bytes == 0 {
            return Ok(());
        }
        device.captures().admit(Uncaptured::Write, &[to])?;
        self.version += 1;
        // SAFETY: the caller vouches for the range.
        unsafe { device.driver().upload(to, std::ptr::from_ref(part).cast()) }
    }
}

impl Values {
    /// The device's value of the constant `id`.
    pub fn get(&mut self, id: IdBytes, connection: &Arc<Connection>) -> Result<&mut ConstantValue> {
        let vacant = match self.0.entry(id) {
            Entry::Occupied(entry) => return Ok(entry.into_mut()),
            Entry::Vacant(entry) => entry,
        };
        let constant = ConstantEntry::find(id);
        let bytes = constant.allocation().size;
        let mut allocation = Allocation::new(connection, Placement::Device, bytes.max(1))?;
        allocation.role = Role::Constant;
        let (memory, _owner) = (allocation.whole(false), Box::new(allocation));
        let value =
            ConstantValue { name: constant.name, memory, version: 1, bindings: Vec::new(), _owner };
        let to = value.part(0, bytes, true);
        // SAFETY: both sides have `bytes` bytes.
        let upload = || unsafe { connection.driver.upload(to, constant.initial()) };
        if let Some(Err(error)) = (bytes > 0).then(upload) {
            drop_unreported(value);
            return Err(error);
        }
        Ok(vacant.insert(value))
    }
}
