//! One core's shared memory, which its blocks use in turn.

use std::any::TypeId;
use std::cell::RefCell;

use kernite_abi::Allocation;

#[derive(Default)]
pub struct SharedMemory(RefCell<Vec<Area>>);

struct Area {
    id: TypeId,
    start: *mut u8,
    size: usize,
    _storage: Vec<u8>,
}

impl SharedMemory {
    #[inline]
    pub fn find(&self, id: TypeId) -> Option<*mut u8> {
        self.0.borrow().iter().find(|area| area.id == id).map(|area| area.start)
    }

    /// Allocates bytes that hold `fill`. Nothing else lies in a multiple of the alignment with them.
    pub fn add(&self, &Allocation { id, size, align }: &Allocation, fill: u8) -> *mut u8 {
        let mut storage = vec![fill; size.next_multiple_of(align) + align];
        let start = storage.as_mut_ptr().map_addr(|at| at.next_multiple_of(align));
        self.0.borrow_mut().push(Area { id, start, size, _storage: storage });
        start
    }

    /// Sets every byte. No thread may be running.
    pub fn fill(&self, byte: u8) {
        for area in self.0.borrow().iter() {
            // SAFETY: the area has this size, and only this core uses it.
            unsafe { area.start.write_bytes(byte, area.size) };
        }
    }
}
