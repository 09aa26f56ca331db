//! Running other programs.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::failure::{Failure, Result};

/// Keeps `command` from cargo's jobserver, whose pipe it may not inherit, and from the terminal.
pub fn detach(command: &mut Command) -> &mut Command {
    command
        .env_remove("CARGO_MAKEFLAGS")
        .env_remove("MAKEFLAGS")
        .env_remove("MFLAGS")
        .stdin(Stdio::null())
}

/// What `command` printed if it succeeded, or else its complaint.
pub fn output(command: &mut Command) -> Result<std::result::Result<Vec<u8>, String>> {
    let output = detach(command).output();
    let output = output.map_err(Failure::io("run", Path::new(command.get_program())))?;
    Ok(if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(format!("{} ({})", String::from_utf8_lossy(&output.stderr).trim(), output.status))
    })
}
