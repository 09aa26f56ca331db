//! A copy of the buffers that a launch may write, so that it can run again from the start.

use std::mem::MaybeUninit;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::slice;

use crate::backend::Access;

/// To copy more than this for each thread would take longer than to check the launch.
const MAX_BYTES_PER_THREAD: usize = 4096;

/// So many take no longer than to start one.
const FREE_BYTES: usize = 256 << 10;

/// The address of each buffer, and its contents.
pub struct Snapshot(Vec<(usize, Vec<MaybeUninit<u8>>)>);

impl Snapshot {
    /// `None` if the buffers are too large for a launch of so many `threads`, or for the memory.
    ///
    /// # Safety
    ///
    /// The buffers must be live, and in no other use.
    pub unsafe fn take(accesses: &[Access], threads: usize) -> Option<Self> {
        let written = accesses.iter().filter(|access| access.writes && access.bytes > 0);
        let bytes: usize = written.clone().map(|access| access.bytes).sum();
        if bytes.saturating_sub(FREE_BYTES) / threads > MAX_BYTES_PER_THREAD {
            return None;
        }
        let copy = |&Access { address, bytes, .. }| {
            let mut copy = Vec::new();
            copy.try_reserve_exact(bytes).ok()?;
            // SAFETY: the caller vouches for the buffer.
            copy.extend_from_slice(unsafe {
                slice::from_raw_parts(with_exposed_provenance(address), bytes)
            });
            Some((address, copy))
        };
        written.map(copy).collect::<Option<_>>().map(Self)
    }

    /// # Safety
    ///
    /// As for [`take`](Self::take).
    pub unsafe fn restore(self) {
        for (address, copy) in self.0 {
            // SAFETY: the caller vouches for the buffer.
            unsafe { copy.as_ptr().copy_to(with_exposed_provenance_mut(address), copy.len()) };
        }
    }
}
