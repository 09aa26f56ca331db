//! An open driver, and where its failures go.

use std::cell::Cell;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::backend::{Driver, Work};
use crate::host::graph::capture::Captures;
use crate::{Error, ErrorKind, Result};

pub type Listener = Arc<dyn Fn(&Error) + Send + Sync>;

thread_local! {
    /// A listener that was told of its own failures would never end on a broken device.
    static IS_LISTENING: Cell<bool> = const { Cell::new(false) };
}

/// Drops what could fail, where a lock keeps the listener from being called.
pub fn drop_unreported<T>(value: T) {
    let was_listening = IS_LISTENING.replace(true);
    drop(value);
    IS_LISTENING.set(was_listening);
}

struct Listening;

impl Drop for Listening {
    fn drop(&mut self) {
        IS_LISTENING.set(false);
    }
}

/// The part of a device that its allocations keep alive. The rest of the device owns allocations.
pub struct Connection {
    pub driver: Box<dyn Driver>,
    pub listener: Mutex<Option<Listener>>,
    pub(crate) captures: Captures,
    /// The first fault that a dropped stream left behind.
    unreturned: Mutex<Option<Error>>,
}

impl Connection {
    pub fn new(driver: Box<dyn Driver>) -> Self {
        let (listener, captures, unreturned) = Default::default();
        Self { driver, listener, captures, unreturned }
    }

    /// Passes `result` on, and tells the listener of its error, once. No lock may be held.
    #[inline]
    pub fn report<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.announce(error))
    }

    #[cold]
    fn announce(&self, mut error: Error) -> Error {
        let listener = self.listener.lock().clone();
        if error.mark_reported()
            && let Some(listener) = listener
            && !IS_LISTENING.replace(true)
        {
            let _listening = Listening;
            listener(&error);
        }
        error
    }

    /// Waits for `work`, and returns its fault or a dropped stream's, whose results it may have used.
    pub fn wait(&self, work: Work<'_>) -> Result<()> {
        self.report(self.driver.wait(work))?;
        self.unreturned.lock().take().map_or(Ok(()), Err)
    }

    /// Waits where there is no caller to return an error to, and keeps the first fault.
    pub fn drain(&self, work: Work<'_>) {
        while let Err(error) = self.report(self.driver.wait(work))
            && error.kind() == ErrorKind::Fault
        {
            self.unreturned.lock().get_or_insert(error);
        }
    }
}
