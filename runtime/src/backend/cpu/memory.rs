//! The CPU device's memory, which is the host's.

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::{self, with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::atomic::Ordering::Relaxed;

use super::{Cpu, constants};
use crate::Result;
use crate::backend::{
    Access, MEMORY_ALIGN, Memory, Placement, RawAllocation, StreamId, out_of_memory,
};

/// The bytes in the pages that the system counts under `name`.
pub fn system_bytes(name: libc::c_int) -> usize {
    // SAFETY: the call takes no pointer.
    let get = |name| usize::try_from(unsafe { libc::sysconf(name) }).unwrap_or(0);
    get(name) * get(libc::_SC_PAGESIZE)
}

impl Cpu {
    /// Runs `operation`, apart from launches if one could use the memory without borrowing it.
    fn exclusively(&self, accesses: &[Access], operation: impl FnOnce()) -> Result<()> {
        let is_retained = accesses.iter().any(|access| access.retained);
        let _no_launch = is_retained.then(|| self.lock()).transpose()?;
        operation();
        Ok(())
    }
}

impl Memory for Cpu {
    fn free_bytes(&self) -> Result<usize> {
        Ok(system_bytes(libc::_SC_AVPHYS_PAGES))
    }

    fn allocate(&self, placement: Placement, bytes: usize) -> Result<RawAllocation> {
        let address = match (placement, Layout::from_size_align(bytes, MEMORY_ALIGN)) {
            (Placement::Tracked(address) | Placement::Borrowed(address, _), _) => Some(address),
            (_, Ok(layout)) => {
                // SAFETY: the size is not 0.
                Some(unsafe { alloc::alloc(layout) }.expose_provenance()).filter(|&at| at != 0)
            }
            (_, Err(_)) => None,
        };
        let address = address.ok_or_else(|| out_of_memory("the CPU", bytes as u128))?;
        Ok(RawAllocation { address, bytes, placement, id: self.allocations.fetch_add(1, Relaxed) })
    }

    unsafe fn free(&self, raw: &RawAllocation) -> Result<()> {
        let is_exposed = self.exposed.lock().remove(&raw.id);
        if matches!(raw.placement, Placement::Tracked(_) | Placement::Borrowed(..)) {
            return Ok(());
        } else if is_exposed {
            constants::retire(raw);
        } else {
            // SAFETY: `allocate` made it with this layout, and launches here are done when
            // they return.
            unsafe {
                let layout = Layout::from_size_align_unchecked(raw.bytes, MEMORY_ALIGN);
                alloc::dealloc(with_exposed_provenance_mut(raw.address), layout);
            }
        }
        Ok(())
    }

    unsafe fn upload(&self, to: Access, from: *const u8) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        self.exclusively(&[to], || unsafe { start(to).copy_from_nonoverlapping(from, to.bytes) })
    }

    unsafe fn download(&self, to: *mut u8, from: Access) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        self.exclusively(&[from], || unsafe {
            to.copy_from_nonoverlapping(start(from), from.bytes)
        })
    }

    unsafe fn copy(&self, _: StreamId, to: Access, from: Access) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        self.exclusively(&[to, from], || unsafe {
            ptr::copy_nonoverlapping(with_exposed_provenance(from.address), start(to), to.bytes);
        })
    }

    unsafe fn fill(&self, _: StreamId, to: Access, pattern: &[MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: each range is within the pattern or the destination.
        self.exclusively(&[to], || unsafe {
            start(to).copy_from_nonoverlapping(pattern.as_ptr().cast(), pattern.len());
            let mut filled = pattern.len();
            while filled < to.bytes {
                let more = filled.min(to.bytes - filled);
                start(to).add(filled).copy_from_nonoverlapping(start(to), more);
                filled += more;
            }
        })
    }
}

fn start(access: Access) -> *mut u8 {
    with_exposed_provenance_mut(access.address)
}
