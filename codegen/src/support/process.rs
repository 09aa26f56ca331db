//! Running other programs.

use std::path::Path;
use std::process::{Command, Stdio};

use super::failure::{Failure, Result};

/// Keeps `command` from cargo's jobserver, since it runs on this thread's token.
///
/// It shares this process's input, which is the lock on the crate's folder.
pub fn detach(command: &mut Command) -> &mut Command {
    command
        .env_remove("CARGO_MAKEFLAGS")
        .env_remove("MAKEFLAGS")
        .env_remove("MFLAGS")
        .stdin(Stdio::inherit())
}

/// As [`run`], after [`detach`].
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    run(detach(command))
}

/// What `command` printed.
pub fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output();
    let output = output.map_err(Failure::io("run", Path::new(command.get_program())))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(Failure::Command(format!("{} ({})", complaint.trim(), output.status)))
}
