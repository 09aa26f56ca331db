//! Runs a crate's own rustc command line again, for unoptimised bitcode.
//!
//! All that decides a `cfg`, a layout, a symbol or a `TypeId` is kept, so those are the host's.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::replay::Recorded;
use super::slice::{self, Purpose, Reached, mirror};
use crate::support::failure::{Failure, Result};
use crate::support::folders::Folders;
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
    pub(super) folder: PathBuf,
    /// How cargo ran a dependency's command. The crate's own runs as this process does.
    recorded: Option<&'a Recorded>,
    /// The tree that rustc reads in place of the source, if that is sliced.
    mirror: Option<PathBuf>,
}

impl<'a> DevicePass<'a> {
    pub fn of_crate(invocation: &'a Invocation, folders: &Folders) -> Self {
        Self { invocation, folder: folders.unit.clone(), recorded: None, mirror: None }
    }

    pub(super) fn of_dependency(recorded: &'a Recorded, folders: &Folders) -> Self {
        let (invocation, recorded) = (&recorded.invocation, Some(recorded));
        Self { invocation, folder: folders.scratch.join(invocation.unit()), recorded, mirror: None }
    }

    pub fn is_sliced(&self) -> bool {
        self.mirror.is_some()
    }

    /// The folder in which cargo runs rustc.
    fn home(&self) -> PathBuf {
        self.recorded.map_or_else(|| env::current_dir().unwrap_or_default(), |it| it.folder.clone())
    }

    /// The bitcode of a slice of the crate, which later runs then compile too.
    ///
    /// There is none if the crate must stay whole, or rustc refuses the slice for whatever reason.
    pub fn run_on_slice(
        &mut self,
        folders: &Folders,
        reached: &Reached,
        purpose: Purpose,
    ) -> Option<Vec<u8>> {
        let (home, unit) = (self.home(), self.invocation.unit());
        let (root, tree) =
            (home.join(self.invocation.value("")?), folders.scratch.join(format!("{unit}.slice")));
        // Only rustc knows all files of a crate, so each run is checked against the last one's.
        let list = folders.unit.join(format!("{unit}.files"));
        let mut others: Vec<String> = cache::load(&list, "").unwrap_or_default();
        others.retain(|path| Path::new(path).exists());
        for _ in 0..2 {
            let files = slice::cut(&root, &others, reached, purpose)?;
            mirror::write(&tree, &home, &files).ok()?;
            self.mirror = Some(tree.clone());
            let bitcode = self.run(DebugInfo::Lines);
            self.mirror = None;

            let cut: HashSet<_> =
                files.iter().map(|(path, _)| mirror::reflect(&tree, path)).collect();
            let read =
                self.files_read()?.into_iter().map(|path| mirror::reflect(&tree, &home).join(path));
            let read =
                read.filter(|path| path.extension() == Some("rs".as_ref()) && !cut.contains(path));
            let original =
                |path: PathBuf| Path::new("/").join(path.strip_prefix(&tree).unwrap_or(&path));
            let read = Vec::from_iter(read.map(|path| original(path).display().to_string()));
            cache::store(&list, "", &read).ok()?;
            if read.iter().all(|path| others.contains(path)) {
                return bitcode.ok().inspect(|_| self.mirror = Some(tree));
            }
            others = read;
        }
        None
    }

    /// The files that the last run on a slice read.
    fn files_read(&self) -> Option<Vec<String>> {
        let rules = fs::read_to_string(self.folder.join("line-tables-only/crate.d")).ok()?;
        let files = rules
            .lines()
            .filter(|line| !line.starts_with("# "))
            .filter_map(|line| line.strip_suffix(':'));
        Some(files.map(|file| file.replace("\\ ", " ")).collect())
    }

    /// The crate's bitcode.
    pub fn run(&self, debug_info: DebugInfo) -> Result<Vec<u8>> {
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
        let _ = fs::remove_file(output.with_extension("d"));

        let mut rustc = Command::new(&self.invocation.rustc);
        self.recorded.inspect(|it| it.restore_environment(&mut rustc));
        let kept = self.invocation.arguments.iter().filter(|it| !DROPPED.contains(&&*it.name));
        // The default follows the level, which is changed. An explicit option comes later and wins.
        let is_unoptimised = self.invocation.value("-Copt-level").is_none_or(|level| level == "0");
        let (inputs, options): (Vec<_>, Vec<_>) = kept.partition(|it| it.name.is_empty());
        let inputs = inputs.into_iter().flat_map(Argument::words).map(PathBuf::from);
        rustc.args(inputs.map(|input| match &self.mirror {
            Some(tree) if input.is_absolute() => mirror::reflect(tree, &input),
            _ => input,
        }));
        rustc.arg(format!("-Cdebug-assertions={is_unoptimised}"));
        if self.invocation.is_instrumented() {
            // Coverage is dropped, but not the scheme of names that it brings.
            rustc.arg("-Csymbol-mangling-version=v0");
        }
        rustc.args(options.into_iter().flat_map(Argument::words)).args(ADDED);
        if let Some(tree) = &self.mirror {
            self.enter(tree, &mut rustc);
        }
        rustc.arg(format!("-Cdebuginfo={level}")).arg("-o").arg(&output);
        // Besides saving time, this keeps rustc from inlining, and makes it emit small functions.
        rustc.arg("-C").arg(format!("incremental={}", state.display()));
        rustc.env(DEVICE_PASS_VARIABLE, "1");

        let result = process::output(&mut rustc);
        cache::store_bytes(&receipt, &cache::stamp_all(&state), &[])?;
        result.and_then(|_| fs::read(&output).map_err(Failure::io("read", &output)))
    }

    /// Has `rustc` read the mirror at `tree`, and give each file the name that the host gives it.
    fn enter(&self, tree: &Path, rustc: &mut Command) {
        rustc.current_dir(mirror::reflect(tree, &self.home())).arg("--emit=dep-info");
        let own = self.invocation.values("--remap-path-prefix");
        for rule in ["/=/"].into_iter().chain(own.filter(|rule| rule.starts_with('/'))) {
            rustc.arg(format!("--remap-path-prefix={}{rule}", tree.display()));
        }
        if self.recorded.is_some() {
            // What makes a private function needed may be cut.
            rustc.arg("-Clink-dead-code");
        }
    }
}
