//! Catches a panic of plain host code, with its place.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// A panic on the host.
#[derive(Debug, Default)]
pub struct Panic {
    /// Its text.
    pub message: String,
    /// Its source file.
    pub file: String,
    /// Its line.
    pub line: u32,
}

thread_local! {
    /// Filled in by the hook, while a panic is awaited.
    static AWAITED: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

/// Calls `function`, and returns its panic without printing it.
pub fn catch_panic<T>(function: impl FnOnce() -> T) -> Result<T, Panic> {
    install_hook();
    AWAITED.set(Some(Panic::default()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(function));
    let panic = AWAITED.take().unwrap();
    outcome.map_err(|_| panic)
}

/// Call this before any launch: the CPU device wraps the hook too, and the two must not race.
pub(crate) fn install_hook() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            AWAITED.with_borrow_mut(|awaited| match (awaited, info.location()) {
                (Some(panic), Some(place)) => {
                    let message = info.payload_as_str().unwrap_or_default().to_owned();
                    *panic = Panic { message, file: place.file().to_owned(), line: place.line() };
                }
                _ => previous(info),
            });
        }));
    });
}
