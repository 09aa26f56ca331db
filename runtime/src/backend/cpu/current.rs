//! What a kernel's code knows of the thread that runs it.

use std::cell::Cell;
use std::ptr;

use super::worker::Worker;

thread_local! {
    pub static CURRENT: Current = const {
        Current {
            worker: Cell::new(ptr::null()),
            index: Cell::new(0),
            owns_one: Cell::new(false),
            is_checked: Cell::new(false),
            has_waited: Cell::new(ptr::null()),
        }
    };
}

/// One core's registers, so to speak.
pub struct Current {
    worker: Cell<*const Worker<'static>>,
    /// The low bits of the thread's index in the grid.
    pub index: Cell<u32>,
    /// Whether `index` is the whole index, and the thread's only one in each `Disjoint`.
    pub owns_one: Cell<bool>,
    pub is_checked: Cell<bool>,
    /// While a [loop over threads](super::looping) runs, the flag that ends it.
    pub has_waited: Cell<*const Cell<bool>>,
}

/// Makes `worker` the calling core's while `work` runs.
pub fn enter(worker: &Worker<'_>, work: impl FnOnce()) {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            CURRENT.with(|current| {
                current.worker.set(ptr::null());
                current.is_checked.set(false);
            });
        }
    }

    let _leave = Leave;
    CURRENT.with(|current| {
        current.worker.set(ptr::from_ref(worker).cast());
        current.is_checked.set(worker.checker.is_some());
    });
    work();
}

/// Whether the calling code is inside a kernel.
pub fn is_in_kernel() -> bool {
    CURRENT.with(|current| !current.worker.get().is_null())
}

/// Calls `operation` with the worker that runs the calling kernel.
#[inline(always)]
pub fn with_worker<R>(operation: impl FnOnce(&Worker<'_>) -> R) -> R {
    // SAFETY: `enter` borrows the worker for as long as the pointer is set.
    match unsafe { CURRENT.with(|current| current.worker.get()).as_ref() } {
        Some(worker) => operation(worker),
        None => outside_launch(),
    }
}

#[cold]
fn outside_launch() -> ! {
    panic!(
        "indices, barriers, shared memory and a constant's contents exist only inside a launch; \
         on the host, read a constant with `read`"
    )
}
