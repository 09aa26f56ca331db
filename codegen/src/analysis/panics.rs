//! Recognises panics, and finds the lines that they name.

use crate::Location;
use crate::llvm::{Module, Value};
use crate::support::names;

/// Marks a function that was a panic before it lost its body.
pub const PANIC_ATTRIBUTE: &str = "kernite-panic";

/// The size of `core::panic::Location`: a file's pointer and length, a line and a column.
pub const LOCATION_BYTES: usize = 24;

/// Whether `function` is one of the standard library's ways to panic or abort.
pub fn is_standard_panic(function: Value, path: &str) -> bool {
    if !function.has_attribute("noreturn") || !names::is_in(path, names::STANDARD) {
        return false;
    }
    let within = |modules: &[&str]| modules.iter().any(|module| path.starts_with(module));
    // Other generic functions never return when the user's closure does not.
    within(&["core::panicking::", "std::panicking::", "std::rt::", "std::process::abort"])
        || !within(&["std::process::"])
            && (function.is_declaration() || function.has_attribute("cold"))
}

pub fn is_panic(function: Value) -> bool {
    function.has_attribute(PANIC_ATTRIBUTE)
}

/// Where the host would say that `call` panicked or, if that is in `std`, the user's line.
pub fn location<'c>(module: &Module<'c>, call: Value<'c>) -> Location {
    let given = call.arguments().last().and_then(|&last| read_location(module, last));
    user_location(given.into_iter().chain(call.frames().into_iter().map(|frame| frame.location)))
}

/// The user's line of `instruction`.
pub fn user_line(instruction: Value) -> Location {
    user_location(instruction.frames().into_iter().map(|frame| frame.location))
}

/// The first of `locations` that is outside the standard library, or else the first.
pub fn user_location(locations: impl IntoIterator<Item = Location>) -> Location {
    let locations = locations.into_iter().filter(|location| location.line > 0);
    locations.min_by_key(|location| names::is_standard_file(&location.file)).unwrap_or_default()
}

fn read_location<'c>(module: &Module<'c>, pointer: Value<'c>) -> Option<Location> {
    let record = module.contents(pointer).filter(|record| record.bytes.len() == LOCATION_BYTES)?;
    Some(Location {
        file: record.text(module, 0)?,
        line: u32::from_ne_bytes(record.array(16)),
        column: u32::from_ne_bytes(record.array(20)),
    })
}
