//! Kernels that are found, loaded and launched by an identifier.

use std::fmt::{self, Debug};

use crate::{Args, Device, Error, ErrorKind, Grid, Kernel, Queue, Result};

/// One device's kernels, each in a slot that a value of `Id`, usually an enum, names.
///
/// Loading can take a GPU's driver seconds, so a table loads only what it is told to, and never
/// in the middle of a frame.
///
/// ```
/// use kernite::prelude::*;
/// use kernite::{KernelTable, args};
///
/// #[derive(Debug, Clone, Copy, PartialEq)]
/// enum Pass {
///     Expose,
/// }
///
/// #[kernel]
/// fn expose(gain: f32, film: Disjoint<f32>) {
///     for (_, value) in film {
///         *value *= gain;
///     }
/// }
///
/// fn main() -> kernite::Result<()> {
///     let device = Device::cpu();
///     let mut table = KernelTable::new(&device);
///     table.insert(Pass::Expose, expose::kernel()).group("film");
///     table.load_group("film")?;
///
///     let mut film = device.upload(&[0.25_f32])?;
///     table.launch(&device, Pass::Expose, Grid::cover(1), args![2.0_f32, &mut film])?;
///     assert_eq!(film.to_vec()?, [0.5]);
///     Ok(())
/// }
/// ```
#[derive(Clone)]
pub struct KernelTable<Id> {
    device: Device,
    slots: Vec<(Id, TableEntry)>,
}

/// What decides when a kernel of a [`KernelTable`] is loaded. Made by [`KernelTable::insert`].
#[derive(Debug, Clone)]
pub struct TableEntry {
    kernel: Kernel,
    groups: Vec<String>,
    features: u64,
    is_loaded: bool,
}

impl TableEntry {
    /// Adds the kernel to the group `name`.
    pub fn group(&mut self, name: impl Into<String>) -> &mut Self {
        self.groups.push(name.into());
        self
    }

    /// Says that the kernel is only needed if one of the bits of `mask` is asked for.
    pub fn features(&mut self, mask: u64) -> &mut Self {
        self.features |= mask;
        self
    }
}

impl<Id: Copy + PartialEq + Debug> KernelTable<Id> {
    /// An empty table for `device`.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), slots: Vec::new() }
    }

    /// Makes a slot for `kernel`, which is not loaded yet. An earlier slot `id` goes.
    pub fn insert(&mut self, id: Id, kernel: Kernel) -> &mut TableEntry {
        self.slots.retain(|(other, _)| *other != id);
        let slot = TableEntry { kernel, groups: Vec::new(), features: 0, is_loaded: false };
        &mut self.slots.push_mut((id, slot)).1
    }

    /// Loads every kernel.
    ///
    /// If one fails, the others are still loaded, and this returns the first error.
    pub fn load_all(&mut self) -> Result<()> {
        self.load(|_| true)
    }

    /// Like [`load_all`](Self::load_all), for the kernels of one group.
    pub fn load_group(&mut self, name: &str) -> Result<()> {
        let mut groups: Vec<_> = self.slots.iter().flat_map(|(_, slot)| &slot.groups).collect();
        if !groups.iter().any(|&group| group == name) {
            groups.sort();
            groups.dedup();
            let message = format!("the table has no group {name:?}; it has {groups:?}");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        self.load(|slot| slot.groups.iter().any(|group| group == name))
    }

    /// Like [`load_all`](Self::load_all), for the kernels that have one of the features in `mask`,
    /// and those that name no feature.
    pub fn load_features(&mut self, mask: u64) -> Result<()> {
        self.load(|slot| slot.features == 0 || slot.features & mask != 0)
    }

    /// Whether the slot `id` exists and its kernel is loaded.
    pub fn is_available(&self, id: Id) -> bool {
        self.position(id).is_ok_and(|index| self.slots[index].1.is_loaded)
    }

    /// The kernel in the slot `id`, loaded or not.
    pub fn kernel(&self, id: Id) -> Result<Kernel> {
        self.position(id).map(|index| self.slots[index].1.kernel)
    }

    /// Each slot's identifier and kernel, in the order of their insertion.
    pub fn iter(&self) -> impl Iterator<Item = (Id, Kernel)> {
        self.slots.iter().map(|(id, slot)| (*id, slot.kernel))
    }

    /// Puts `kernel` in the place of one that takes the same arguments, and returns that one.
    ///
    /// The slot keeps its groups and features, and stays available if it was.
    pub fn replace(&mut self, id: Id, kernel: Kernel) -> Result<Kernel> {
        let index = self.position(id)?;
        let slot = &mut self.slots[index].1;
        if !kernel.has_signature_of(slot.kernel) {
            let message = format!(
                "cannot replace `{:?}` in slot {id:?} with `{kernel:?}`, which takes other arguments",
                slot.kernel
            );
            return Err(Error::new(ErrorKind::InvalidArguments, message));
        }
        if slot.is_loaded {
            kernel.load(&self.device)?;
        }
        Ok(std::mem::replace(&mut slot.kernel, kernel))
    }

    /// [Launches](Kernel::launch) the kernel in the slot `id`, which must be available.
    pub fn launch(
        &self,
        queue: &(impl Queue + ?Sized),
        id: Id,
        grid: Grid,
        arguments: Args<'_>,
    ) -> Result<()> {
        let (device, slot) = (queue.device(), &self.slots[self.position(id)?].1);
        let (kind, reason) = if *device != self.device {
            (ErrorKind::WrongDevice, format!("the table is for another device ({})", self.device))
        } else if !slot.is_loaded {
            (
                ErrorKind::NotFound,
                "it is not loaded; load it by its group, its features or `load_all`".into(),
            )
        } else {
            return slot.kernel.launch(queue, grid, arguments);
        };
        device.report(Err(Error::new(kind, format!("cannot launch {id:?}: {reason}"))))
    }

    fn load(&mut self, is_wanted: impl Fn(&TableEntry) -> bool) -> Result<()> {
        let mut outcome = Ok(());
        for (_, slot) in self.slots.iter_mut().filter(|(_, slot)| is_wanted(slot)) {
            let loaded = slot.kernel.load(&self.device);
            slot.is_loaded = loaded.is_ok();
            outcome = outcome.and(loaded);
        }
        outcome
    }

    fn position(&self, id: Id) -> Result<usize> {
        let position = self.slots.iter().position(|(other, _)| *other == id);
        position
            .ok_or_else(|| Error::new(ErrorKind::NotFound, format!("the table has no slot {id:?}")))
    }
}

impl<Id: Debug> Debug for KernelTable<Id> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.slots.iter().map(|(id, slot)| (id, slot))).finish()
    }
}
