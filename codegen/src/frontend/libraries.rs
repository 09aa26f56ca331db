//! Finds the bitcode that defines a symbol: in `core`, or in one of the crate's dependencies.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::device_pass::{DebugInfo, DevicePass};
use super::replay::{self, Recorded};
use super::rlib;
use crate::passes::import::gather::{Absences, Supply, Symbols};
use crate::support::cache::{self, stamp};
use crate::support::failure::{Failure, Result};
use crate::support::folders::{self, Folders};
use crate::support::invocation::Invocation;
use crate::support::names;

/// Which of two independent compilations of each dependency to take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Run {
    First,
    Second,
}

pub struct Libraries<'a> {
    run: Run,
    invocation: &'a Invocation,
    folders: &'a Folders,
    /// Cargo's command for each dependency, by its unit, or why they are not known.
    commands: OnceCell<std::result::Result<HashMap<String, Recorded>, String>>,
}

impl<'a> Libraries<'a> {
    pub fn new(invocation: &'a Invocation, folders: &'a Folders, run: Run) -> Self {
        Self { run, invocation, folders, commands: OnceCell::new() }
    }

    /// Hands `supply` each module that may define some of `wanted`, until it leaves none.
    pub fn search(
        &self,
        wanted: &mut Symbols,
        absences: &mut Absences,
        supply: &mut Supply,
    ) -> Result<()> {
        let mut elsewhere = wanted.clone();
        let mut refused = self.search_standard(&mut elsewhere, supply)?;
        if !elsewhere.is_empty() {
            self.search_dependencies(&mut elsewhere, absences, supply)?;
        }
        refused.extend(elsewhere);
        *wanted = refused;
        Ok(())
    }

    /// Removes the standard library's symbols from `wanted`. Returns those that need the host.
    fn search_standard(&self, wanted: &mut Symbols, supply: &mut Supply) -> Result<Symbols> {
        let mut refused: Symbols =
            wanted.extract_if(|it| names::is_in(&names::path(it), &["__rustc"])).collect();
        let folder = &self.folders.standard_library;
        let files = fs::read_dir(folder).map_err(Failure::io("read", folder))?;
        let paths = files.flatten().map(|file| file.path());
        for path in paths.filter(|path| path.extension() == Some("rlib".as_ref())) {
            let name = Dependency(path.clone()).name();
            if wanted.is_empty() || !["core", "alloc", "std", "std_detect"].contains(&&*name) {
                continue;
            }
            let mut defined = rlib::defined(&path, wanted).unwrap_or_default();
            wanted.retain(|symbol| !defined.contains(symbol));
            // The other crates hold some instances of `core`'s generic functions.
            refused.extend(
                defined
                    .extract_if(|it| name != "core" && !names::is_in(&names::path(it), &["core"])),
            );
            for bitcode in rlib::bitcode(&path, &defined).unwrap_or_default() {
                supply(&bitcode, &mut defined)?;
            }
            refused.extend(defined);
        }
        Ok(refused)
    }

    fn search_dependencies(
        &self,
        wanted: &mut Symbols,
        absences: &mut Absences,
        supply: &mut Supply,
    ) -> Result<()> {
        // Other crates of the build may be after the same bitcode.
        let _lock = folders::lock(&self.folders.dependencies)?;

        let paths: Vec<_> = wanted.iter().map(|symbol| names::path(symbol)).collect();
        let is_named = |it: &Dependency| {
            paths.iter().flat_map(|path| names::crates(path)).any(|name| name == it.name())
        };
        let (named, others): (Vec<_>, Vec<_>) =
            self.dependencies()?.into_iter().partition(is_named);
        for (dependency, is_named) in
            named.iter().map(|it| (it, true)).chain(others.iter().map(|it| (it, false)))
        {
            // Cargo starts a library as soon as its dependencies have their metadata.
            let indexed = dependency.finished_rlib().and_then(|rlib| rlib::defined(&rlib, wanted));
            if wanted.is_empty() || indexed.as_ref().is_some_and(Symbols::is_empty) {
                continue;
            }
            match self.unoptimised_bitcode(dependency, self.run) {
                Ok(bitcode) => supply(&bitcode, wanted)?,
                Err(Failure::Command(reason)) => {
                    let embedded =
                        dependency.finished_rlib().and_then(|rlib| rlib::bitcode(&rlib, wanted));
                    embedded.iter().flatten().try_for_each(|it| supply(it, wanted))?;
                    let affected =
                        indexed.or_else(|| is_named.then(|| wanted.clone())).unwrap_or_default();
                    absences.extend(affected.into_iter().map(|symbol| (symbol, reason.clone())));
                }
                Err(failure) => return Err(failure),
            }
        }
        Ok(())
    }

    fn commands(&self) -> std::result::Result<&HashMap<String, Recorded>, String> {
        let commands =
            self.commands.get_or_init(|| replay::commands(self.invocation, self.folders));
        commands.as_ref().map_err(String::clone)
    }

    fn command(&self, dependency: &Dependency) -> std::result::Result<&Recorded, String> {
        let found = self.commands()?.values().find(|it| it.invocation.makes(&dependency.0));
        found.ok_or_else(|| format!("cargo did not say how `{}` was built", dependency.name()))
    }

    /// The crate's dependencies, direct or not. The folder also holds stale builds of them.
    fn dependencies(&self) -> Result<Vec<Dependency>> {
        let direct: Vec<_> = self.invocation.externs().map(Dependency).collect();
        let (entry, key) = (
            self.folders.unit.join("dependencies"),
            direct.iter().map(Dependency::stamp).collect::<String>(),
        );
        if let Some(paths) = cache::load::<Vec<String>>(&entry, &key) {
            return Ok(paths.into_iter().map(|path| Dependency(path.into())).collect());
        }
        if self.commands().is_err() {
            return Ok(direct);
        }
        let (mut all, mut pending, mut seen) = (Vec::new(), direct, HashSet::new());
        while let Some(next) = pending.pop() {
            let invocation = self.command(&next).ok().map(|command| &command.invocation);
            let is_macro =
                invocation.is_some_and(|it| it.value("--crate-type") == Some("proc-macro"));
            if !is_macro && seen.insert(next.unit()) {
                pending
                    .extend(invocation.into_iter().flat_map(Invocation::externs).map(Dependency));
                all.push(next);
            }
        }
        let paths = Vec::from_iter(all.iter().map(|it| it.0.display().to_string()));
        cache::store(&entry, &key, &paths).map(|()| all)
    }

    fn unoptimised_bitcode(&self, dependency: &Dependency, run: Run) -> Result<Vec<u8>> {
        let (unit, key) = (dependency.unit(), dependency.stamp());
        let entry = self.folders.dependencies.join(format!("{unit}.{run:?}.bc"));
        if let Some(bitcode) = cache::load_bytes(&entry, &key) {
            return Ok(bitcode);
        }
        let command = self.command(dependency).map_err(Failure::Command)?;
        let pass = DevicePass {
            invocation: &command.invocation,
            folder: self.folders.scratch.join(&unit),
        };
        let bitcode = if run == Run::First || command.invocation.may_use_other_macros() {
            pass.run_with(DebugInfo::Lines, |rustc| command.restore_environment(rustc))?
        } else {
            self.unoptimised_bitcode(dependency, Run::First)?
        };
        cache::store_bytes(&entry, &key, &bitcode).map(|()| bitcode)
    }
}

/// The path of a crate's library or metadata, as `lib<name>-<hash>.<extension>` or with no hash.
struct Dependency(PathBuf);

impl Dependency {
    fn unit(&self) -> String {
        let stem = self.0.file_stem().unwrap_or_default().to_string_lossy();
        stem.strip_prefix("lib").unwrap_or(&stem).to_owned()
    }

    fn name(&self) -> String {
        self.unit().split('-').next().unwrap_or_default().to_owned()
    }

    /// Changes whenever the crate or one of its own dependencies does.
    fn stamp(&self) -> String {
        let metadata = self.0.with_extension("rmeta");
        stamp(if metadata.exists() { &metadata } else { &self.0 })
    }

    fn finished_rlib(&self) -> Option<PathBuf> {
        let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let rlib = self.0.with_extension("rlib");
        (Some(modified(&rlib)?) >= modified(&self.0.with_extension("rmeta"))).then_some(rlib)
    }
}
