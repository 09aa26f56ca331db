//! Learns where a kernel panicked, which only the panic hook is told.

use std::any::Any;
use std::cell::Cell;
use std::panic;
use std::sync::Once;

use super::current::is_in_kernel;

thread_local! {
    static LOCATION: Cell<Option<(String, u32, u32)>> = const { Cell::new(None) };
}

/// Wraps the process's hook, once. Panics outside kernels still reach the old one.
pub fn install_hook() {
    static INSTALLED: Once = Once::new();
    // A hook cannot be set while panicking, and under `abort` only the old hook shows the message.
    if std::thread::panicking() || cfg!(panic = "abort") {
        return;
    }
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if is_in_kernel() {
                LOCATION.set(info.location().map(|at| (at.file().into(), at.line(), at.column())));
            } else {
                previous(info);
            }
        }));
    });
}

/// The file, line and column of this thread's last panic, unless the program replaced the hook.
pub fn take_location() -> (String, u32, u32) {
    LOCATION.take().unwrap_or_else(|| ("<unknown>".into(), 0, 0))
}

/// The text of a panic.
pub fn message(payload: &(dyn Any + Send)) -> String {
    let literal = payload.downcast_ref::<&str>().copied();
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    literal.or(formatted).unwrap_or("explicit panic").into()
}
