//! What is known of the atomics of a kernel that has no images, as in some doctests.
//!
//! They run unseen. So such a launch passes only if barriers order all its `Slot`s, and no atomic
//! can have had the same bytes.
//!
//! ```standalone_crate
//! use kernite::{ErrorKind, prelude::*};
//!
//! #[kernel]
//! fn count(counter: &[AtomicU32], cells: &[Slot<u32>], stride: usize) {
//!     cells[thread::rank() * stride].set(counter[0].fetch_add(1, Ordering::SeqCst));
//! }
//!
//! fn main() -> kernite::Result<()> {
//!     let (device, grid) = (Device::checker(), Grid::new(1, 2));
//!     let (mut counter, mut cells) = (device.zeroed(1)?, device.zeroed(2)?);
//!     count::launch(&device, grid, &mut counter, &mut cells, 1)?;
//!     let error = count::launch(&device, grid, &mut counter, &mut cells, 0).unwrap_err();
//!     assert_eq!(error.kind(), ErrorKind::NoImage);
//!     assert!(error.to_string().contains("data race on cell 0"));
//!     Ok(())
//! }
//! ```

use std::collections::HashSet;
use std::ops::Range;

use super::shadow::Shadow;
use crate::backend::cpu::running::Running;

pub struct Unseen {
    /// The addresses that the kernel has been given as atomics.
    areas: HashSet<Range<usize>>,
    /// Whether it can make atomics of any memory.
    is_unsafe: bool,
    /// Whether `block::scoped` was given memory that other blocks can use.
    pub has_scopes: bool,
}

impl Unseen {
    pub fn new(running: &Running<'_>) -> Self {
        let buffers = running.resident_atomics.iter();
        let areas = buffers.map(|buffer| buffer.address..buffer.address + buffer.bytes).collect();
        let mut words =
            running.launch.descriptor.source.split(|c: char| !c.is_alphanumeric() && c != '_');
        Self { areas, is_unsafe: words.any(|word| word == "unsafe"), has_scopes: false }
    }

    /// A raw pointer leads to `usize::MAX` bytes.
    pub fn add(&mut self, start: usize, bytes: usize) {
        if bytes == usize::MAX {
            self.is_unsafe = true;
        } else {
            self.areas.insert(start..start + bytes);
        }
    }

    /// Whether an atomic may have ordered two accesses.
    pub fn may_order(&self) -> bool {
        self.is_unsafe || !self.areas.is_empty()
    }

    /// Whether an atomic may have raced, once the launch is over.
    pub fn may_race(&self, shadow: &Shadow) -> bool {
        self.has_scopes
            || self.is_unsafe && shadow.is_used()
            || self.areas.iter().any(|area| shadow.is_used_at(area.clone()))
    }
}
