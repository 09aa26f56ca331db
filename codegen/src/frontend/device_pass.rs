//! Runs a crate's own rustc command line again, for unoptimised bitcode.
//!
//! All that decides a `cfg`, a layout, a symbol or a `TypeId` is kept, so those are the host's.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::failure::{Failure, Result};
use crate::support::invocation::{Argument, DEVICE_PASS_VARIABLE, Invocation};
use crate::support::{cache, process};

const DROPPED: &[&str] = &[
    "--emit",
    "--out-dir",
    "-o",
    "--print",
    "--error-format",
    "--json",
    "--color",
    "--diagnostic-width",
    "--cap-lints",
    "--force-warn",
    "-g",
    "-Cdebuginfo",
    "-Csplit-debuginfo",
    "-Cstrip",
    "-Copt-level",
    "-Ccodegen-units",
    "-Cincremental",
    "-Cextra-filename",
    "-Clto",
    "-Clinker-plugin-lto",
    "-Cembed-bitcode",
    "-Cinstrument-coverage",
    "-Cprofile-generate",
    "-Cprofile-use",
    "-Cpasses",
];

const ADDED: &[&str] = &[
    "--emit=llvm-bc",
    "--cap-lints=allow",
    "--color=never",
    // This level gives the most attributes and shares the fewest instances, and no pass is run.
    "-Copt-level=3",
    "-Cno-prepopulate-passes",
    "-Cpasses=name-anon-globals",
    "-Ccodegen-units=1",
];

#[derive(Clone, Copy)]
pub enum DebugInfo {
    Lines,
    Types,
}

pub struct DevicePass<'a> {
    pub invocation: &'a Invocation,
    /// Where the output and the incremental state go.
    pub folder: PathBuf,
}

impl DevicePass<'_> {
    /// The crate's bitcode.
    pub fn run(&self, debug_info: DebugInfo) -> Result<Vec<u8>> {
        self.run_with(debug_info, |_| {})
    }

    /// As [`run`](Self::run), after `prepare` has set the folder and the environment.
    pub fn run_with(
        &self,
        debug_info: DebugInfo,
        prepare: impl FnOnce(&mut Command),
    ) -> Result<Vec<u8>> {
        let level = match debug_info {
            DebugInfo::Lines => "line-tables-only",
            DebugInfo::Types => "full",
        };
        let folder = self.folder.join(level);
        fs::create_dir_all(&folder).map_err(Failure::io("create", &folder))?;
        let output = folder.join("crate.bc");
        // rustc trusts its incremental state, so that must be just as the last run left it.
        let (state, receipt) = (folder.join("incremental"), folder.join("receipt"));
        if cache::load_bytes(&receipt, &cache::stamp_all(&state)).is_none() {
            let _ = fs::remove_dir_all(&state);
        }
        // It may be a link into that state.
        let _ = fs::remove_file(&output);

        let mut rustc = Command::new(&self.invocation.rustc);
        prepare(&mut rustc);
        let kept = self.invocation.arguments.iter().filter(|it| !DROPPED.contains(&&*it.name));
        // The default follows the level, which is changed. An explicit option comes later and wins.
        let is_unoptimised = self.invocation.value("-Copt-level").is_none_or(|level| level == "0");
        let (inputs, options): (Vec<_>, Vec<_>) = kept.partition(|it| it.name.is_empty());
        rustc.args(inputs.into_iter().flat_map(Argument::words));
        rustc.arg(format!("-Cdebug-assertions={is_unoptimised}"));
        if self.invocation.is_instrumented() {
            // Coverage is dropped, but not the scheme of names that it brings.
            rustc.arg("-Csymbol-mangling-version=v0");
        }
        rustc.args(options.into_iter().flat_map(Argument::words)).args(ADDED);
        rustc.arg(format!("-Cdebuginfo={level}")).arg("-o").arg(&output);
        // Besides saving time, this keeps rustc from inlining, and makes it emit small functions.
        rustc.arg("-C").arg(format!("incremental={}", state.display()));
        rustc.env(DEVICE_PASS_VARIABLE, "1");

        let result = process::output(&mut rustc);
        cache::store_bytes(&receipt, &cache::stamp_all(&state), &[])?;
        result.and_then(|_| fs::read(&output).map_err(Failure::io("read", &output)))
    }
}
