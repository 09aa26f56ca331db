//! Runs jobs on all cores, and blames a crash on the kernel that was being compiled.

use std::cell::RefCell;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::failure::{Failure, Result};
use crate::kernel::Kernel;
use crate::{Diagnostic, names};

/// LLVM recurses over the shape of its input.
pub const STACK_BYTES: usize = 256 << 20;

thread_local! {
    /// The name and the definition of the kernel that this thread is compiling.
    static CURRENT: RefCell<Option<(String, u64)>> = const { RefCell::new(None) };
}

/// The errors for a failure on this thread.
pub fn blame(failure: Failure) -> Vec<Diagnostic> {
    CURRENT.with_borrow(|kernel| {
        failure.diagnostics(kernel.as_ref().map(|(name, key)| (&**name, *key)))
    })
}

/// Runs `work`, and turns its failure or its panic into errors.
pub fn guard<R>(work: impl FnOnce() -> Result<R>) -> std::result::Result<R, Vec<Diagnostic>> {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or_else(|| panic.downcast_ref().copied()).unwrap_or("it panicked");
        Err(Failure::Internal(message.into()))
    });
    result.map_err(blame)
}

/// The result of `work` on each job, in the order of the jobs.
pub fn map<J: Sync, R: Send + Sync>(
    jobs: &[(&Kernel, J)],
    work: impl Fn(&Kernel, &J) -> Result<R> + Sync,
) -> Vec<std::result::Result<R, Vec<Diagnostic>>> {
    let (results, next): (Vec<_>, _) =
        (jobs.iter().map(|_| OnceLock::new()).collect(), AtomicUsize::new(0));
    let worker = || {
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && let Some((kernel, job)) = jobs.get(index)
        {
            CURRENT.set(Some((names::last(&kernel.path), kernel.definition)));
            results[index].get_or_init(|| guard(|| work(kernel, job)));
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get).min(jobs.len()) {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, worker).expect("the system has a thread to spare");
        }
    });
    results.into_iter().map(|result| result.into_inner().expect("each job has run")).collect()
}
