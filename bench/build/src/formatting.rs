//! A kernel that writes a float, which brings in a large part of `core`.

use std::io::ErrorKind;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::median;
use crate::project::Project;

/// The package alone is built as for a release, which gives it proved entry points.
const BUILD: &str = "build --config=profile.dev.package.app.opt-level=3 \
    --config=profile.dev.package.app.debug-assertions=false \
    --config=profile.dev.package.app.overflow-checks=false";

const PROGRAM: &str = r#"use core::fmt::{self, Write};
use kernite::prelude::*;

struct Text<'a>(&'a mut [u8]);

impl Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = self.0.split_off_mut(..text.len()).ok_or(fmt::Error)?;
        Ok(room.copy_from_slice(text.as_bytes()))
    }
}

#[kernel]
fn describe(numbers: &[f64], texts: Disjoint<[u8; 64]>) {
    for (i, text) in texts {
        _ = write!(Text(text), "REVISION: {}", numbers[i]);
    }
}

fn main() {}
"#;

pub fn run(project: &Project) -> Result<()> {
    let program = |revision: usize| PROGRAM.replace("REVISION", &revision.to_string());
    let cost = median(|revision| project.cargo(BUILD, &program(revision)))?;
    let ptx = project.newest_ptx()?;
    let lines = std::fs::read_to_string(&ptx)?.lines().count();
    println!("edit a kernel that writes a float: {cost}, {lines} lines of PTX");

    let start = Instant::now();
    match Command::new("ptxas").args(["-arch=sm_90", "-o=/dev/null"]).arg(ptx).status() {
        Err(error) if error.kind() == ErrorKind::NotFound => println!("ptxas is not in PATH"),
        status => {
            ensure!(status?.success(), "ptxas failed");
            println!("ptxas on it: {:.2} s", start.elapsed().as_secs_f64());
        }
    }
    Ok(())
}
