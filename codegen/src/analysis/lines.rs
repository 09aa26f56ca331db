//! Finds the user's lines behind an instruction, which may be deep in a library.

use std::collections::HashSet;

use crate::Location;
use crate::llvm::{Frame, Value};
use crate::support::names;

impl Frame {
    /// Whether it is in neither the standard library, nor Kernite, nor what its macros add.
    pub fn is_users(&self) -> bool {
        !names::is_standard_file(&self.location.file) && {
            let path = names::path(&self.symbol);
            !names::is_in(&path, &["kernite"]) && !path.contains("::__kernite_entry")
        }
    }
}

/// The innermost line of the user's. For a library's function, that is a line for each way to it.
pub fn user_lines(instruction: Value) -> Vec<Location> {
    let is_wanted = |Frame { location, .. }: &Frame| {
        location.line > 0 && !location.file.contains("/registry/src/")
    };
    let (mut lines, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![instruction]);
    while let Some(next) = pending.pop() {
        match next.frames().into_iter().filter(is_wanted).find(Frame::is_users) {
            Some(frame) => lines.push(frame.location),
            None if seen.insert(next.function()) => pending.extend(next.function().call_sites()),
            None => {}
        }
    }
    lines
}
