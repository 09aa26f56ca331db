//! Finds the bitcode that defines a symbol: in `core`, or in one of the crate's dependencies.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::device_pass::{DebugInfo, DevicePass};
use super::replay::{self, Recorded};
use super::rlib;
use super::slice::{Purpose, Reached};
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
    /// What a slice of a dependency must keep, or `None` if all must stay whole.
    reached: Option<&'a Reached>,
    /// How often the dependencies were searched.
    searches: Cell<usize>,
    /// Whether some of the bitcode was that of a slice.
    pub has_sliced: Cell<bool>,
}

impl<'a> Libraries<'a> {
    pub fn new(
        invocation: &'a Invocation,
        folders: &'a Folders,
        run: Run,
        reached: Option<&'a Reached>,
    ) -> Self {
        let (commands, searches, has_sliced) = Default::default();
        Self { run, invocation, folders, commands, reached, searches, has_sliced }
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

        self.searches.update(|count| count + 1);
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
            let wanted_here = indexed.clone().unwrap_or_else(|| wanted.clone());
            let whole = cache::load_bytes(&self.entry(dependency, self.run), &dependency.stamp());
            if whole.is_none()
                && let Some(bitcode) = self.sliced_bitcode(dependency, &wanted_here)
            {
                supply(&bitcode, wanted)?;
                if wanted_here.is_disjoint(wanted) {
                    continue;
                }
            }
            match whole.map_or_else(|| self.unoptimised_bitcode(dependency, self.run), Ok) {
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

    /// The bitcode of a slice that should define `wanted`, if the user edits `dependency`.
    fn sliced_bitcode(&self, dependency: &Dependency, wanted: &Symbols) -> Option<Vec<u8>> {
        let (unit, reached) = (dependency.unit(), self.reached?);
        let paths = Vec::from_iter(wanted.iter().map(|symbol| names::path(symbol)));
        let words = paths.iter().flat_map(|path| names::words(path)).map(String::from);
        let words = Vec::from_iter(BTreeSet::from_iter(words));
        let key = format!("{} {words:?} {reached:?}", dependency.stamp());
        let index = self.searches.get();
        let entry = self.folders.unit.join(format!("{unit}.{:?}.{index}.bc", self.run));
        // An empty entry says that there is no slice, which saves asking cargo.
        let bitcode = cache::load_bytes(&entry, &key).or_else(|| {
            let command = self.command(dependency).ok()?;
            // Cargo names a root from the workspace if it is a member's.
            let is_member = Path::new(command.invocation.value("")?).is_relative();
            let mut pass = DevicePass::of_dependency(command, self.folders);
            let slice = || pass.run_on_slice(self.folders, reached, Purpose::Library(&words));
            let bitcode = is_member.then(slice).flatten().unwrap_or_default();
            cache::store_bytes(&entry, &key, &bitcode).ok().map(|()| bitcode)
        });
        bitcode.filter(|bitcode| !bitcode.is_empty()).inspect(|_| self.has_sliced.set(true))
    }

    /// Where the bitcode of all of `dependency` is kept.
    fn entry(&self, dependency: &Dependency, run: Run) -> PathBuf {
        self.folders.dependencies.join(format!("{}.{run:?}.bc", dependency.unit()))
    }

    fn unoptimised_bitcode(&self, dependency: &Dependency, run: Run) -> Result<Vec<u8>> {
        let (entry, key) = (self.entry(dependency, run), dependency.stamp());
        if let Some(bitcode) = cache::load_bytes(&entry, &key) {
            return Ok(bitcode);
        }
        let command = self.command(dependency).map_err(Failure::Command)?;
        let bitcode = if run == Run::First || command.invocation.may_use_other_macros() {
            DevicePass::of_dependency(command, self.folders).run(DebugInfo::Lines)?
        } else {
            self.unoptimised_bitcode(dependency, Run::First)?
        };
        cache::store_bytes(&entry, &key, &bitcode).map(|()| bitcode)
    }
}

/// The names of the crate's dependencies that depend on Kernite, and so may have generic kernels.
pub fn with_kernels(invocation: &Invocation, folders: &Folders) -> Result<Vec<String>> {
    let mut named =
        Vec::from_iter(invocation.named_externs().map(|(name, file)| (name, Dependency(file))));
    named.retain(|(_, dependency)| dependency.name() != "kernite");
    let (entry, key) = (
        folders.unit.join("with-kernels"),
        String::from_iter(named.iter().map(|(name, it)| it.stamp() + name)),
    );
    if let Some(names) = cache::load(&entry, &key) {
        return Ok(names);
    }
    // Metadata lists all crates below its own, and a macro that writes kernels has the word too.
    let has_word = |bytes: Vec<u8>| {
        memmem::find_iter(&bytes, b"kernite").any(|at| !bytes[..at].ends_with(b"/"))
    };
    named.retain(|(_, it)| fs::read(it.metadata()).map_or(true, has_word));
    let names = Vec::from_iter(named.into_iter().map(|(name, _)| name.to_owned()));
    cache::store(&entry, &key, &names).map(|()| names)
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

    fn metadata(&self) -> PathBuf {
        Some(self.0.with_extension("rmeta")).filter(|it| it.exists()).unwrap_or(self.0.clone())
    }

    /// Changes whenever the crate or one of its own dependencies does.
    fn stamp(&self) -> String {
        stamp(&self.metadata())
    }

    fn finished_rlib(&self) -> Option<PathBuf> {
        let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let rlib = self.0.with_extension("rlib");
        (Some(modified(&rlib)?) >= modified(&self.0.with_extension("rmeta"))).then_some(rlib)
    }
}
