//! What a launch gathers while it packs its arguments.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::backend::{Access, Placement};
use crate::host::memory::allocation::Allocation;
use crate::host::stream::queue::QueueParts;
use crate::kernel::shared_tile::Panels;
use crate::{DeviceSlice, Error, ErrorKind, Queue, Result};

/// A launch with no more buffers and constants than this holds allocates nothing.
pub(crate) type Accesses = SmallVec<[Access; 32]>;

/// Checks the buffers of one launch, and notes how it uses them.
pub struct Packer<'a> {
    pub(crate) queue: QueueParts<'a>,
    pub(crate) accesses: Accesses,
    /// `Some` if the use outlasts the borrows, and must keep the memory alive itself.
    pub(crate) kept: Option<Vec<Arc<Allocation>>>,
    /// The tile of the parameter that is being packed, where its argument's type is erased.
    pub(crate) tile: Option<Panels>,
}

impl<'a> Packer<'a> {
    /// Starts a launch on `queue`.
    #[inline]
    pub fn new(queue: &'a (impl Queue + ?Sized)) -> Self {
        let queue = queue.__parts();
        Self {
            queue,
            accesses: Accesses::new(),
            kept: queue.recorder.map(|_| Vec::new()),
            tile: None,
        }
    }

    #[inline(always)]
    pub(crate) fn add<T>(&mut self, slice: &DeviceSlice<T>, writes: bool) -> Result<()> {
        self.queue.device.check_owns(slice.device())?;
        self.add_access(slice.allocation(), slice.access(writes))
    }

    #[inline(always)]
    pub(crate) fn add_access(
        &mut self,
        allocation: &Arc<Allocation>,
        access: Access,
    ) -> Result<()> {
        if let Some(kept) = &mut self.kept {
            kept.push(retain(allocation)?);
        }
        self.accesses.push(access);
        Ok(())
    }
}

#[cold]
pub(crate) fn retain(allocation: &Arc<Allocation>) -> Result<Arc<Allocation>> {
    if allocation.raw.placement.is_reachable_by_host() {
        let message = "a graph or a constant cannot hold pinned memory or managed memory, which the \
                       host may be using at the time; copy it to a buffer";
        return Err(Error::new(ErrorKind::InvalidArguments, message));
    }
    if let Placement::Borrowed(..) = allocation.raw.placement {
        let message = "a graph or a constant cannot hold another library's tensor, which is lent \
                       for one call only; copy it to a buffer";
        return Err(Error::new(ErrorKind::InvalidArguments, message));
    }
    Ok(allocation.retain())
}

/// Room for packed arguments whose type is not known here.
pub(crate) struct PackedBytes {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: packed arguments hold only what threads may share.
unsafe impl Send for PackedBytes {}
// SAFETY: they are only written before they are shared.
unsafe impl Sync for PackedBytes {}

impl PackedBytes {
    pub fn new(bytes: usize, align: usize) -> Self {
        let layout = Layout::from_size_align(bytes.max(1), align).expect("a type's layout");
        // SAFETY: the size is not 0.
        let start = NonNull::new(unsafe { alloc::alloc(layout) });
        Self { start: start.unwrap_or_else(|| alloc::handle_alloc_error(layout)), layout }
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for PackedBytes {
    fn drop(&mut self) {
        // SAFETY: `new` made the allocation with this layout.
        unsafe { alloc::dealloc(self.start(), self.layout) }
    }
}
