//! One core's shared memory, which its blocks use in turn.
//!
//! It is reused and never freed. A kernel's references to it are `'static`, and code that only the
//! host has, such as the `Display` of a panic's value, can keep one. Any bits are valid there.

use std::any::TypeId;
use std::cell::RefCell;
use std::ptr::with_exposed_provenance_mut;

use kernite_abi::Allocation;
use parking_lot::Mutex;

use super::process::PerProcess;

/// The pieces that no worker has.
static IDLE: PerProcess<Mutex<Vec<Piece>>> = PerProcess::new();

struct Piece {
    address: usize,
    /// A power of two, so that there are few sizes to keep.
    bytes: usize,
}

impl Piece {
    fn take(bytes: usize) -> Self {
        let mut idle = IDLE.get().lock();
        match idle.iter().rposition(|piece| piece.bytes == bytes) {
            Some(index) => idle.swap_remove(index),
            None => {
                Self { address: vec![0_u8; bytes].leak().as_mut_ptr().expose_provenance(), bytes }
            }
        }
    }
}

#[derive(Default)]
pub struct SharedMemory(RefCell<Vec<Area>>);

struct Area {
    id: TypeId,
    start: *mut u8,
    size: usize,
    /// `None` if it is a part of a [`ClusterMemory`].
    piece: Option<Piece>,
}

impl SharedMemory {
    #[inline]
    pub fn find(&self, id: TypeId) -> Option<*mut u8> {
        self.0.borrow().iter().find(|area| area.id == id).map(|area| area.start)
    }

    /// Allocates bytes that hold `fill`. Nothing else lies in a multiple of the alignment with them.
    pub fn add(&self, &Allocation { id, size, align }: &Allocation, fill: u8) -> *mut u8 {
        let piece = Piece::take((size.next_multiple_of(align) + align).next_power_of_two());
        let start = with_exposed_provenance_mut::<u8>(piece.address.next_multiple_of(align));
        // SAFETY: the piece has room for the size after any padding.
        unsafe { start.write_bytes(fill, size) };
        self.0.borrow_mut().push(Area { id, start, size, piece: Some(piece) });
        start
    }

    /// Makes `start` the place of an allocation that the block's cluster owns.
    pub fn borrow(&self, &Allocation { id, size, .. }: &Allocation, start: *mut u8) {
        self.0.borrow_mut().push(Area { id, start, size, piece: None });
    }

    /// Sets every byte. No thread may be running.
    pub fn fill(&self, byte: u8) {
        for area in self.0.borrow().iter() {
            // SAFETY: the area has this size, and only this core uses it.
            unsafe { area.start.write_bytes(byte, area.size) };
        }
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        for area in self.0.take() {
            IDLE.get().lock().extend(area.piece);
        }
    }
}

/// The shared memory of a cluster's blocks. A block's may be used before that block has asked for it.
#[derive(Default)]
pub struct ClusterMemory(Mutex<Vec<SharedMemory>>);

// SAFETY: the areas are on the heap, and hold cells that any thread may use.
unsafe impl Sync for ClusterMemory {}

impl ClusterMemory {
    pub fn reset(&self, blocks: usize) {
        *self.0.lock() = (0..blocks).map(|_| SharedMemory::default()).collect();
    }

    /// The allocation of the block of `rank`. The first to ask has `add` make it for each block.
    pub fn find(&self, rank: usize, id: TypeId, add: impl FnMut(&SharedMemory)) -> *mut u8 {
        let blocks = self.0.lock();
        if blocks[rank].find(id).is_none() {
            blocks.iter().for_each(add);
        }
        blocks[rank].find(id).expect("it has been added")
    }

    /// The same place as `cells` of the block `from`, in the block `to`.
    pub fn peer(&self, cells: *const u8, [from, to]: [usize; 2]) -> Option<*const u8> {
        let blocks = self.0.lock();
        let [own, theirs] = [from, to].map(|rank| blocks[rank].0.borrow());
        own.iter().zip(theirs.iter()).find_map(|(own, theirs)| {
            let offset = cells.addr().wrapping_sub(own.start.addr());
            (offset < own.size).then(|| theirs.start.wrapping_add(offset).cast_const())
        })
    }
}
