//! A GPU's allocations and copies.

use std::any::Any;
use std::mem::MaybeUninit;
use std::ptr;

use super::Gpu;
use super::api::{
    DEVICE_HOST, MANAGED_FOR_ALL_STREAMS, PINNED_MAPPED, PINNED_PORTABLE, POOL_RELEASE_THRESHOLD,
};
use super::context::call;
use super::stacks::Release;
use super::transfer::Transfer;
use crate::backend::library::Handle;
use crate::backend::texture::{OwnedArray, Texels, TextureRequest};
use crate::backend::{
    Access, ArrayWrite, DEFAULT_STREAM, Memory, Placement, RawAllocation, Side, StreamId, Streams,
    out_of_memory,
};
use crate::{Error, ErrorKind, Result};

/// What the pool keeps at a wait. By default it gives all back, and must then ask the system again.
const POOL_RESERVE: u64 = 256 << 20;

/// Once there has been large scratch memory, the pool keeps up to this part of the device's.
const SCRATCH_SHARE: u64 = 16;

impl Gpu {
    /// Readies the pool at its first use, and tells whether there is one.
    fn has_pool(&self) -> Result<bool> {
        let prepare = || {
            if !self.context.current()?.has_memory_pool()? {
                return Ok(false);
            }
            self.keep_in_pool(POOL_RESERVE).map(|()| true)
        };
        self.has_pool.get_or_init(prepare).clone()
    }

    fn keep_in_pool(&self, bytes: u64) -> Result<()> {
        let (mut pool, mut kept) = (Handle::NULL, 0_u64);
        let (context, kept) = (&self.context, &raw mut kept);
        let value = Handle(kept.cast());
        // SAFETY: the attribute is a `u64`, and the pointers are valid.
        unsafe {
            call!(context, default_pool(&mut pool, self.info.ordinal as i32))?;
            call!(context, pool_attribute(pool, POOL_RELEASE_THRESHOLD, value))?;
            *kept = bytes.max(*kept);
            call!(context, set_pool_attribute(pool, POOL_RELEASE_THRESHOLD, value))
        }
    }

    fn reserve(&self, placement: Placement, bytes: usize) -> Result<usize> {
        // Whole words, because an atomic on one byte works on the word around it.
        let (mut address, bytes) = (0, bytes.next_multiple_of(4));
        // SAFETY: the pointer is valid, and the stream is live.
        unsafe {
            match placement {
                Placement::Tracked(address) | Placement::Borrowed(address, _) => {
                    return Ok(address);
                }
                Placement::Device => call!(self.context, allocate(&mut address, bytes))?,
                Placement::Pool(stream) => {
                    let stream = self.timeline.lock().streams[stream].own.handle;
                    call!(self.context, allocate_async(&mut address, bytes, stream))?
                }
                Placement::Pinned => {
                    let flags =
                        PINNED_PORTABLE | PINNED_MAPPED | self.context.vendor.facts().pinned_flags;
                    call!(self.context, allocate_pinned(&mut address, bytes, flags))?
                }
                Placement::Managed => return self.reserve_managed(bytes),
            }
        }
        Ok(address)
    }

    fn reserve_managed(&self, bytes: usize) -> Result<usize> {
        let (context, vendor, mut address) = (&self.context, self.context.current()?, 0);
        if !vendor.has_managed_memory()? {
            let message = format!(
                "{} has no managed memory that the host can use while kernels run; \
                 use a buffer, or `Device::pinned`",
                self.info.name
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        // SAFETY: the pointer is valid, and the allocation is in no use.
        unsafe {
            call!(context, allocate_managed(&mut address, bytes, MANAGED_FOR_ALL_STREAMS))?;
            vendor
                .prepare_managed(address, bytes)
                .inspect_err(|_| _ = call!(context, free(address)))?;
        }
        Ok(address)
    }

    /// Copies between `access` and the host, and waits.
    ///
    /// # Safety
    ///
    /// One address must be that of `access`, and the other that of as many bytes of the host.
    unsafe fn exchange(&self, access: Access, to: usize, from: usize) -> Result<()> {
        // SAFETY: the caller vouches for the ranges, which outlast the wait.
        self.copy_and_wait(access, |handle| unsafe {
            self.context.current()?.copy(to, from, access.bytes, handle)
        })
    }

    /// Has `copy` start a copy between `access` and the host on a stream, and waits.
    fn copy_and_wait(&self, access: Access, copy: impl Fn(Handle) -> Result<()>) -> Result<()> {
        let mut timeline = self.timeline.lock();
        let stream = timeline.nearest_stream(access);
        // The driver can block for the whole copy. Where the caller's borrow keeps others off the
        // memory, it does so without the lock.
        let handle = timeline.submit_own(&self.context, stream, access, |handle| {
            access.retained.then(|| copy(handle)).transpose().map(|_| handle)
        })?;
        let tick = timeline.streams[stream].clock[stream];
        drop(timeline);
        if !access.retained {
            copy(handle)?;
        }
        self.context.synchronize(handle)?;

        self.timeline.lock().settle_if_quiet(stream, tick);
        Ok(())
    }

    /// Has `start` give `stream` a fill or a copy. The first of `accesses` is its destination.
    fn transfer(
        &self,
        stream: StreamId,
        accesses: &[Access],
        start: impl Fn(Handle) -> Result<()>,
    ) -> Result<()> {
        let mut timeline = self.timeline.lock();
        let history = &timeline.histories[accesses[0].allocation];
        let is_new = history.placement == Placement::Device && history.uses().is_empty();
        timeline.submit(&self.context, stream, accesses, |route| start(route.handle))?;
        // A new buffer's elements must be valid even if the graph never runs.
        if is_new && timeline.streams[stream].is_captured() {
            start(self.spare_stream)?;
            self.context.synchronize(self.spare_stream)?;
        }
        Ok(())
    }
}

/// Adds the place and the size to a driver's lack of memory.
fn explain_failure(error: Error, place: &str, bytes: usize) -> Error {
    match error.kind() {
        ErrorKind::OutOfMemory => out_of_memory(&format!("{place}: {error}"), bytes as u128),
        _ => error,
    }
}

/// A write of all of `raw`.
fn whole(raw: &RawAllocation) -> Access {
    let RawAllocation { id: allocation, address, bytes, .. } = *raw;
    Access { allocation, address, bytes, writes: true, retained: false, is_buffer: false }
}

impl Memory for Gpu {
    fn free_bytes(&self) -> Result<usize> {
        self.release_stack(Release::Idle)?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are valid.
        unsafe { call!(self.context, memory_info(&mut free, &mut total))? };
        Ok(free)
    }

    fn expect_scratch(&self, bytes: usize) -> Result<()> {
        if bytes as u64 > POOL_RESERVE / 4 && self.has_pool()? {
            self.keep_in_pool(self.info.total_bytes as u64 / SCRATCH_SHARE)?;
        }
        Ok(())
    }

    fn allocate(&self, placement: Placement, bytes: usize) -> Result<RawAllocation> {
        let placement = match placement {
            // A pool fills the device before it finds that a request is hopeless.
            Placement::Pool(_) if bytes > self.info.total_bytes || !self.has_pool()? => {
                Placement::Device
            }
            Placement::Pool(stream) if self.is_captured(stream) => Placement::Device,
            other => other,
        };
        let mut address = self.reserve(placement, bytes);
        if address.is_err() && self.release_stack(Release::Now)? {
            address = self.reserve(placement, bytes);
        }
        let place = if placement.is_reachable_by_host() { "the host" } else { &self.info.name };
        let address = address.map_err(|error| explain_failure(error, place, bytes))?;
        let mut timeline = self.timeline.lock();
        let raw =
            RawAllocation { address, bytes, placement, id: timeline.add_allocation(placement) };
        if let Placement::Pool(stream) = placement {
            timeline.submit_own(&self.context, stream, whole(&raw), |_| Ok(()))?;
        }
        Ok(raw)
    }

    unsafe fn free(&self, raw: &RawAllocation) -> Result<()> {
        let (context, all) = (&self.context, whole(raw));
        // The borrower has put the owner's stream after all uses.
        if let Placement::Borrowed(..) = raw.placement {
            self.timeline.lock().remove_allocation(raw.id);
            return Ok(());
        }
        let _current = context.current()?.beside_captures()?;
        let freed = if let Placement::Pool(home) = raw.placement {
            // The stream that made the allocation may get it again at once, so that one waits.
            self.timeline.lock().submit_own(context, home, all, |handle| {
                // SAFETY: the stream is after every use of the allocation.
                unsafe { call!(context, free_async(raw.address, handle)) }
            })
        } else if raw.bytes == 0 {
            Ok(())
        } else {
            // The default stream's launches may have had the address as a raw pointer.
            let idle = self.finish_conflicts(all).and(self.synchronize(DEFAULT_STREAM));
            // SAFETY: no work uses the allocation any more.
            idle.and_then(|()| unsafe {
                match raw.placement {
                    Placement::Device | Placement::Managed => call!(context, free(raw.address)),
                    Placement::Pinned => call!(context, free_pinned(raw.address)),
                    Placement::Pool(_) | Placement::Tracked(_) | Placement::Borrowed(..) => Ok(()),
                }
            })
        };
        self.timeline.lock().remove_allocation(raw.id);
        freed
    }

    fn is_in_foreign_graph(&self, raw: &RawAllocation) -> bool {
        self.foreign_mailbox.get().is_some()
            && self.timeline.lock().histories[raw.id].is_in_foreign_graph
    }

    unsafe fn upload(&self, to: Access, from: *const u8) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        unsafe { self.exchange(to, to.address, from.expose_provenance()) }
    }

    unsafe fn download(&self, to: *mut u8, from: Access) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        unsafe { self.exchange(from, to.expose_provenance(), from.address) }
    }

    unsafe fn copy(&self, stream: StreamId, to: Access, from: Access) -> Result<()> {
        // SAFETY: the caller vouches for the ranges, and `free` comes after the copy.
        self.transfer(stream, &[to, from], |handle| unsafe {
            self.context.current()?.copy(to.address, from.address, to.bytes, handle)
        })
    }

    unsafe fn copy_from_peer(&self, to: Access, source: &dyn Any, from: Access) -> Result<bool> {
        let source = source.downcast_ref::<Self>().filter(|it| it.info.kind == self.info.kind);
        let Some(source) = source else { return Ok(false) };
        // Locked by address, as another thread may copy the other way.
        let (mut ours, mut theirs);
        if ptr::from_ref(self) < ptr::from_ref(source) {
            (ours, theirs) = (self.timeline.lock(), source.timeline.lock());
        } else {
            (theirs, ours) = (source.timeline.lock(), self.timeline.lock());
        }
        let stream = theirs.nearest_stream(from);
        theirs.submit_own(&source.context, stream, from, |it| source.context.synchronize(it))?;
        let (stream, source) = (ours.nearest_stream(to), (&*source.context.vendor, from.address));
        ours.submit_own(&self.context, stream, to, |handle| {
            let vendor = self.context.current()?;
            // SAFETY: the caller vouches for the ranges, which outlast the wait.
            unsafe { vendor.copy_from_peer(to.address, source, to.bytes, handle)? };
            self.context.synchronize(handle).map(|()| true)
        })
    }

    unsafe fn prefetch(&self, stream: StreamId, range: Access, to: Side) -> Result<()> {
        let device = match to {
            Side::Host => DEVICE_HOST,
            Side::Device => self.info.ordinal as i32,
        };
        // SAFETY: the caller vouches for the range, and `free` comes after the move.
        self.timeline.lock().submit(&self.context, stream, &[range], |state| unsafe {
            call!(self.context, prefetch(range.address, range.bytes, device, state.handle))
        })
    }

    fn create_array(&self, request: &TextureRequest<'_>) -> Result<Option<OwnedArray>> {
        let vendor = self.context.current()?;
        let Some(units) = vendor.texture_units() else { return Ok(None) };
        let mut array = units.create(request);
        if array.is_err() && self.release_stack(Release::Now)? {
            array = units.create(request);
        }
        let bytes = request.shape.iter().product::<usize>() * request.texel_bytes;
        array.map(Some).map_err(|error| explain_failure(error, &self.info.name, bytes))
    }

    unsafe fn upload_to_array(&self, (to, array): ArrayWrite, from: *const u8) -> Result<()> {
        let from = Texels::Host(from.expose_provenance());
        // SAFETY: the caller vouches for both sides, which outlast the wait.
        self.copy_and_wait(to, |handle| unsafe {
            self.context.current()?.array_units().copy(array, from, handle)
        })
    }

    unsafe fn copy_to_array(
        &self,
        stream: StreamId,
        (to, array): ArrayWrite,
        from: Access,
    ) -> Result<()> {
        let texels = Texels::Allocated(from.address);
        // SAFETY: the caller vouches for both sides, and `free` comes after the copy.
        self.timeline.lock().submit(&self.context, stream, &[to, from], |state| unsafe {
            self.context.current()?.array_units().copy(array, texels, state.handle)
        })
    }

    unsafe fn fill(&self, stream: StreamId, to: Access, pattern: &[MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: the caller vouches for the ranges, and `free` comes after the fill.
        self.transfer(stream, &[to], |handle| unsafe {
            Transfer::repeats(to, pattern)
                .try_for_each(|transfer| transfer.start(&self.context, handle))
        })
    }
}
