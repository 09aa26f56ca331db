//! A GPU's allocations and copies.

use std::any::Any;
use std::mem::MaybeUninit;
use std::ptr;

use super::Gpu;
use super::api::{PINNED_MAPPED, PINNED_PORTABLE, POOL_RELEASE_THRESHOLD};
use super::context::call;
use super::stacks::Release;
use super::transfer::Transfer;
use crate::backend::Lanes;
use crate::backend::library::Handle;
use crate::backend::{Access, Block, Lane, MAIN_LANE, Memory, Placement, out_of_memory};
use crate::{ErrorKind, Result};

/// What the pool keeps at a wait. By default it gives all back, and must then ask the system again.
const POOL_RESERVE: u64 = 256 << 20;

impl Gpu {
    /// Readies the pool at its first use, and tells whether there is one.
    fn has_pool(&self) -> Result<bool> {
        let prepare = || {
            if !self.driver.entered()?.has_memory_pool()? {
                return Ok(false);
            }
            let (mut pool, mut kept) = (Handle::NULL, 0_u64);
            let kept = &raw mut kept;
            // SAFETY: the attribute is a `u64`, and the pointers are valid.
            unsafe {
                call!(self.driver, default_pool(&mut pool, self.info.ordinal as i32))?;
                call!(
                    self.driver,
                    pool_attribute(pool, POOL_RELEASE_THRESHOLD, Handle(kept.cast()))
                )?;
                *kept = POOL_RESERVE.max(*kept);
                call!(
                    self.driver,
                    set_pool_attribute(pool, POOL_RELEASE_THRESHOLD, Handle(kept.cast()))
                )?;
            }
            Ok(true)
        };
        self.has_pool.get_or_init(prepare).clone()
    }

    fn reserve(&self, placement: Placement, bytes: usize) -> Result<usize> {
        // Whole words, because an atomic on one byte works on the word around it.
        let (mut address, bytes) = (0, bytes.next_multiple_of(4));
        // SAFETY: the pointer is valid, and the stream is live.
        unsafe {
            match placement {
                Placement::Tracked(address) => return Ok(address),
                Placement::Device => call!(self.driver, allocate(&mut address, bytes))?,
                Placement::Pool(lane) => {
                    call!(self.driver, allocate_async(&mut address, bytes, self.handle(lane)))?
                }
                Placement::Pinned => {
                    let flags = PINNED_PORTABLE | PINNED_MAPPED | self.driver.vendor.pinned_flags();
                    call!(self.driver, allocate_pinned(&mut address, bytes, flags))?
                }
            }
        }
        Ok(address)
    }

    /// Copies between `access` and the host, and waits.
    ///
    /// # Safety
    ///
    /// One address must be that of `access`, and the other that of as many bytes of the host.
    unsafe fn exchange(&self, access: Access, to: usize, from: usize) -> Result<()> {
        let mut timeline = self.timeline.lock();
        let lane = timeline.nearest_lane(access);
        // SAFETY: the caller vouches for the ranges, which outlast the wait.
        let copy = |stream| unsafe { self.driver.entered()?.copy(to, from, access.bytes, stream) };
        // The driver can block for the whole copy. Where the caller's borrow keeps others off the
        // memory, it does so without the lock.
        let (stream, tick) = timeline.submit(&self.driver, lane, &[access], |state| {
            access.retained.then(|| copy(state.stream)).transpose()?;
            Ok((state.stream, state.clock[lane]))
        })?;
        drop(timeline);
        if !access.retained {
            copy(stream)?;
        }
        self.driver.synchronize(stream)?;

        self.timeline.lock().settle_if_quiet(lane, tick);
        Ok(())
    }
}

/// A write of all of `block`.
fn whole(block: &Block) -> Access {
    let Block { ledger, address, bytes, .. } = *block;
    Access { ledger, address, bytes, writes: true, retained: false, is_buffer: false }
}

impl Memory for Gpu {
    fn free_bytes(&self) -> Result<usize> {
        self.release_stack(Release::Idle)?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are valid.
        unsafe { call!(self.driver, memory_info(&mut free, &mut total))? };
        Ok(free)
    }

    fn allocate(&self, placement: Placement, bytes: usize) -> Result<Block> {
        let placement = match placement {
            // A pool fills the device before it finds that a request is hopeless.
            Placement::Pool(_) if bytes > self.info.total_bytes || !self.has_pool()? => {
                Placement::Device
            }
            other => other,
        };
        let mut address = self.reserve(placement, bytes);
        if address.is_err() && self.release_stack(Release::Now)? {
            address = self.reserve(placement, bytes);
        }
        let address = address.map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory => {
                let place =
                    if placement == Placement::Pinned { "the host" } else { &self.info.name };
                out_of_memory(&format!("{place}: {error}"), bytes as u128)
            }
            _ => error,
        })?;
        let mut timeline = self.timeline.lock();
        let block = Block { address, bytes, placement, ledger: timeline.open_ledger() };
        if let Placement::Pool(lane) = placement {
            timeline.submit(&self.driver, lane, &[whole(&block)], |_| Ok(()))?;
        }
        Ok(block)
    }

    unsafe fn free(&self, block: &Block) -> Result<()> {
        let (driver, all) = (&self.driver, whole(block));
        let freed = if let Placement::Pool(home) = block.placement {
            // The stream that made the block may get it again at once, so that one waits.
            self.timeline.lock().submit(driver, home, &[all], |state| {
                // SAFETY: the stream is after every use of the block.
                unsafe { call!(driver, free_async(block.address, state.stream)) }
            })
        } else if block.bytes == 0 {
            Ok(())
        } else {
            // The main lane's launches may have had the address as a raw pointer.
            let idle = self.finish_conflicts(all).and(self.synchronize(MAIN_LANE));
            // SAFETY: no work uses the block any more.
            idle.and_then(|()| unsafe {
                match block.placement {
                    Placement::Device => call!(driver, free(block.address)),
                    Placement::Pinned => call!(driver, free_pinned(block.address)),
                    Placement::Pool(_) | Placement::Tracked(_) => Ok(()),
                }
            })
        };
        self.timeline.lock().close_ledger(block.ledger);
        freed
    }

    unsafe fn upload(&self, to: Access, from: *const u8) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        unsafe { self.exchange(to, to.address, from.expose_provenance()) }
    }

    unsafe fn download(&self, to: *mut u8, from: Access) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        unsafe { self.exchange(from, to.expose_provenance(), from.address) }
    }

    unsafe fn copy(&self, lane: Lane, to: Access, from: Access) -> Result<()> {
        self.timeline.lock().submit(&self.driver, lane, &[to, from], |state| {
            // SAFETY: the caller vouches for the ranges, and `free` comes after the copy.
            unsafe { self.driver.entered()?.copy(to.address, from.address, to.bytes, state.stream) }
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
        let lane = theirs.nearest_lane(from);
        theirs.submit(&source.driver, lane, &[from], |it| source.driver.synchronize(it.stream))?;
        let (lane, source) = (ours.nearest_lane(to), (&*source.driver.vendor, from.address));
        ours.submit(&self.driver, lane, &[to], |state| {
            let vendor = self.driver.entered()?;
            // SAFETY: the caller vouches for the ranges, which outlast the wait.
            unsafe { vendor.copy_from_peer(to.address, source, to.bytes, state.stream)? };
            self.driver.synchronize(state.stream).map(|()| true)
        })
    }

    unsafe fn fill(&self, lane: Lane, to: Access, pattern: &[MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: the caller vouches for the ranges, and `free` comes after the fill.
        self.timeline.lock().submit(&self.driver, lane, &[to], |state| unsafe {
            Transfer::repeats(to, pattern)
                .try_for_each(|transfer| transfer.start(&self.driver, state.stream))
        })
    }
}
