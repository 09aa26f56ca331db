//! A barrier that some threads arrive at and others wait for: Hopper's `mbarrier`, or else a counter.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::Shareable;
use crate::kernel::native::named;
use crate::kernel::tensor_map::has_engine;
use crate::kernel::{hooks, intrinsics};

/// It must be in the block's own shared memory, where nothing else can reach it.
#[repr(C, align(8))]
pub struct Barrier([AtomicU32; 2]);

// SAFETY: it holds only atomics.
unsafe impl Shareable for Barrier {}

impl Barrier {
    #[inline(always)]
    pub fn address(&self) -> u32 {
        // SAFETY: the operation takes any pointer.
        unsafe { named!("pure.shared_address", core::ptr::from_ref(self)) }
    }

    /// Starts the first phase. Each ends after so many `arrivals`.
    #[inline(always)]
    pub fn open(&self, arrivals: u32) {
        if has_engine() {
            // SAFETY: the barrier is in no use.
            unsafe { named!("barrier_open", self.address(), arrivals) }
        } else {
            self.0[0].store(0, Relaxed);
        }
    }

    #[inline(always)]
    pub fn close(&self) {
        if has_engine() {
            // SAFETY: the barrier is open, and in no use.
            unsafe { named!("barrier_close", self.address()) }
        }
    }

    #[inline(always)]
    pub fn arrive_if(&self, condition: bool) {
        if has_engine() {
            // SAFETY: the barrier is open.
            unsafe { named!("barrier_arrive", self.address(), u32::from(condition)) }
        } else if condition {
            self.0[0].fetch_add(1, Release);
        }
    }

    /// Waits until so many `phases` have ended, or returns false if they never will.
    #[inline(always)]
    #[track_caller]
    pub fn wait(&self, (phases, arrivals): (u32, u32), is_hopeless: impl Fn() -> bool) -> bool {
        while !self.has_ended(phases, arrivals) {
            if hooks::has_failed() | is_hopeless() {
                return false;
            }
            // The instruction has paused already.
            if !has_engine() {
                // SAFETY: this intrinsic takes no pointers.
                unsafe { intrinsics::pause() };
            }
        }
        true
    }

    /// The barrier is never more than one phase from those.
    #[inline(always)]
    pub fn has_ended(&self, phases: u32, arrivals: u32) -> bool {
        if has_engine() {
            // SAFETY: the barrier is open.
            let has_ended: u32 = unsafe { named!("barrier_test", self.address(), !phases & 1) };
            return has_ended != 0;
        }
        self.0[0].load(Acquire).wrapping_sub(phases.wrapping_mul(arrivals)).cast_signed() >= 0
    }
}
