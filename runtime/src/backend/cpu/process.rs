//! State that the child of a `fork` makes anew, as it has none of its parent's other threads.

use std::ptr;
use std::sync::Once;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use crate::{Error, ErrorKind, Result};

/// A `T` for each process, made at its first use. The parent's is never touched: it may be locked.
pub struct PerProcess<T>(AtomicPtr<(usize, T)>);

impl<T: Default + Send + Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn get(&self) -> &T {
        let generation = generation();
        loop {
            let old = self.0.load(Acquire);
            // SAFETY: a value that has been published is never freed.
            if let Some((_, value)) = unsafe { old.as_ref() }.filter(|it| it.0 == generation) {
                return value;
            }
            let new = Box::into_raw(Box::new((generation, T::default())));
            if self.0.compare_exchange(old, new, AcqRel, Acquire).is_err() {
                // SAFETY: no other thread has seen the box.
                drop(unsafe { Box::from_raw(new) });
            }
        }
    }
}

/// Tells when a device's lock would never be released, as its holder was left behind by a `fork`.
#[derive(Default)]
pub struct ForkCheck(AtomicUsize);

impl ForkCheck {
    /// To be called before each use of the lock.
    #[inline]
    pub fn check(&self, is_held_by_another: impl FnOnce() -> bool) -> Result<()> {
        let generation = generation();
        let is_unused_here = || self.0.load(SeqCst) != generation;
        if is_unused_here() {
            // A thread of this process may have taken the lock meanwhile.
            if is_held_by_another() && is_unused_here() {
                let message = "this process was forked while another thread was using the device; \
                               open the device again";
                return Err(Error::new(ErrorKind::NoDevice, message));
            }
            self.0.store(generation, SeqCst);
        }
        Ok(())
    }
}

/// A number that is greater in the child of a `fork` than in its parent.
#[inline]
fn generation() -> usize {
    static FORKS: AtomicUsize = AtomicUsize::new(0);
    static REGISTERED: Once = Once::new();
    extern "C" fn count() {
        FORKS.fetch_add(1, Relaxed);
    }
    // SAFETY: the function may run in any child.
    REGISTERED.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(count)) });
    FORKS.load(Relaxed)
}
