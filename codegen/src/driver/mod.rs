//! Runs the pipeline over a crate: in which process, on which threads, and with which files.

pub mod cache;
pub mod child;
mod copies;
pub mod folders;
mod misfits;
pub mod process;
mod repeat;
mod workers;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use kernite_abi::atomics;
use nanoserde::{DeBin, SerBin};

use self::folders::Folders;
use self::misfits::Misfit;
use crate::failure::{Failure, Result};
use crate::frontend::captures;
use crate::frontend::device_pass::{DebugInfo, DevicePass};
use crate::frontend::libraries::{Libraries, Run};
use crate::kernel::{Kernel, Lowered, Settings};
use crate::pipeline::{self, Program};
use crate::target::defaults::{self, Members};
use crate::target::selection::Selection;
use crate::target::{Built, Target, Usage};
use crate::{Compiled, Diagnostic, HostImage, Image, Invocation, Outcome, digest, host_image};

/// What all kernels of one crate share.
struct Build<'a> {
    invocation: &'a Invocation,
    selection: Selection,
    settings: Settings,
    folders: &'a Folders,
    /// Changes with the code generator.
    compiler: &'a str,
}

/// What the cache holds of one image.
#[derive(SerBin, DeBin)]
struct Entry {
    built: Built,
    usage: Usage,
}

/// An image, or why the kernel does not fit that default target.
type Attempt = std::result::Result<Entry, Vec<Diagnostic>>;

/// A kernel whose images are known or can now be emitted.
struct Prepared {
    lowered: Lowered,
    /// Each target, with the path of its cache entry and what that holds.
    entries: Vec<(Target, PathBuf, Option<Entry>)>,
    /// The path of the cache's list of default targets.
    choice: PathBuf,
    /// Empty if the cache has every image.
    optimised: Vec<u8>,
    /// The checker's image and the path of its cache entry, if the kernel needs one.
    host: Option<(HostImage, PathBuf)>,
}

fn build(invocation: &Invocation, folders: &Folders, compiler: &str) -> Result<Outcome> {
    let targets = std::env::var_os("KERNITE_TARGETS").unwrap_or_default();
    let selection = Selection::parse(&targets.to_string_lossy())?;
    let is_optimised = matches!(invocation.value("-Copt-level"), Some("2" | "3"));
    let settings = Settings { has_lines: wants_line_tables()?, is_optimised };
    let build = Build { invocation, selection, settings, folders, compiler };
    let mut outcome = Outcome::default();

    let device_pass = DevicePass { invocation, folder: folders.unit.clone() };
    let bitcode = match device_pass.run(DebugInfo::Lines)? {
        Ok(bitcode) => bitcode,
        // The host evaluates the same constants, as late as this failure would show.
        Err(complaint) if complaint.contains("error[E0080]") => return Ok(outcome),
        Err(complaint) => {
            let failure = format!("Kernite could not compile this crate for GPUs:\n{complaint}");
            return Ok(Outcome { device_pass_failure: Some(failure), ..outcome });
        }
    };
    let program =
        pipeline::collect(&bitcode, &mut Libraries::new(invocation, folders, Run::First))?;
    outcome.errors.extend(captures::find_pointers(&program.kernels, &device_pass)?);
    build.compile(&program, &mut outcome)?;
    outcome.declarations = program.declarations;

    // The instances of a generic kernel share its mistakes.
    let mut seen = HashSet::new();
    let without_numbers = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    outcome.errors.retain(|error| seen.insert((error.definition, without_numbers(&error.message))));
    Ok(outcome)
}

fn wants_line_tables() -> Result<bool> {
    let value = std::env::var_os("KERNITE_LINE_TABLES").unwrap_or_default();
    match &*value.to_string_lossy().trim().to_lowercase() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" | "" => Ok(false),
        _ => Err(Failure::refuse(format!("KERNITE_LINE_TABLES is {value:?}"), "set it to 1 or 0")),
    }
}

impl Build<'_> {
    fn compile(&self, program: &Program, outcome: &mut Outcome) -> Result<()> {
        let kernels: Vec<_> = program.kernels.iter().map(|kernel| (kernel, ())).collect();
        let mut prepared = Vec::new();
        for ((kernel, ()), result) in
            kernels.iter().zip(workers::map(&kernels, |kernel, ()| self.prepare(program, kernel)))
        {
            match result {
                Ok(ready) => prepared.push((*kernel, ready)),
                Err(errors) => outcome.errors.extend(errors),
            }
        }

        // An image in the cache came from an earlier compilation, which this one agrees with.
        let new = prepared
            .iter()
            .filter(|(_, it)| it.entries.iter().all(|(.., cached)| cached.is_none()));
        let new = Vec::from_iter(new.map(|(kernel, it)| (*kernel, &it.lowered)));
        let changes = repeat::find_changes(self, program, &new)?;
        if !changes.is_empty() {
            outcome.errors.extend(changes);
            return Ok(());
        }

        let mut absent = Vec::new();
        for (kernel, ready) in &prepared {
            let unbuilt = ready.entries.iter().filter(|(.., cached)| cached.is_none());
            absent.extend(unbuilt.map(|(target, path, _)| (*kernel, (ready, *target, path))));
        }
        // Target by target, as two vendors' back ends cannot run at once.
        absent.sort_by_key(|(_, (_, target, _))| target.processor);
        let emitted = workers::map(&absent, |_, &(it, target, path)| self.emit(it, target, path));
        let keys = absent.iter().map(|(kernel, (_, _, path))| (kernel.id, (*path).clone()));
        let mut emitted: HashMap<_, _> = keys.zip(emitted).collect();

        let (mut copies, mut used) = (copies::Copies::new(self.folders), HashSet::new());
        for (kernel, Prepared { lowered, entries, choice, host, .. }) in prepared {
            let (mut images, mut misfits, mut first_errors) = (Vec::new(), Vec::new(), None);
            for (target, entry, cached) in entries {
                used.insert(entry.clone());
                let fresh = || emitted.remove(&(kernel.id, entry)).expect("it was absent");
                match cached.map_or_else(fresh, |entry| Ok(Ok(entry))) {
                    Ok(Ok(entry)) => images.push((target, entry)),
                    Ok(Err(errors)) => misfits.push(Misfit { target, errors }),
                    Err(errors) => first_errors = first_errors.or(Some(errors)),
                }
            }
            copies.write(kernel, lowered.shared_bytes, &images, &misfits)?;
            let errors = first_errors.or_else(|| misfits::of_whole_vendor(&misfits, &images));
            outcome.errors.extend(errors.into_iter().flatten());
            let (host_image, entry) = host.unzip();
            used.extend(entry.into_iter().chain([choice]));
            let misfits = misfits.iter().map(|it| (it.target.processors().join(" "), it.reason()));
            let compiled = describe(kernel, lowered, images);
            outcome.kernels.push(Compiled { host_image, misfits: misfits.collect(), ..compiled });
        }
        cache::keep_only(&self.folders.images, &used);
        copies.remove_stale()
    }

    fn prepare(&self, program: &Program, kernel: &Kernel) -> Result<Prepared> {
        let lowered = pipeline::lower(program, kernel, self.settings)?;
        self.selection.named.iter().try_for_each(|target| target.check_limits(&lowered))?;

        let key = digest((lowered.meaning() + self.compiler).as_bytes());
        let (mut targets, mut optimised) = (self.selection.named.clone(), Vec::new());
        let choice = self.folders.images.join(format!("{key:032x}.defaults"));
        if self.selection.has_defaults {
            let named = String::from_iter(targets.iter().map(|target| target.processor));
            let runs: Vec<Members> = match cache::load(&choice, &named) {
                Some(runs) => runs,
                None => {
                    optimised = pipeline::optimise(&lowered)?;
                    let runs = defaults::choose(&optimised, &lowered.interface, &self.selection)?;
                    cache::store(&choice, &named, &runs)?;
                    runs
                }
            };
            targets.extend(runs.iter().map(Members::target));
        }

        let entries = targets.into_iter().map(|target| {
            let generic = target.generic.unwrap_or_default();
            let entry = self.folders.images.join(format!("{key:032x}{generic}.{target}"));
            let cached = cache::load(&entry, "");
            (target, entry, cached)
        });
        let entries: Vec<_> = entries.collect();
        if optimised.is_empty() && entries.iter().any(|(.., cached)| cached.is_none()) {
            optimised = pipeline::optimise(&lowered)?;
        }
        let host = if lowered.atomics & atomics::WATCHED == 0 {
            None
        } else {
            host_image::build(program, kernel, self.settings, self.folders, self.compiler)?
        };
        Ok(Prepared { lowered, entries, choice, optimised, host })
    }

    /// Makes an image and stores it at `path`.
    fn emit(&self, kernel: &Prepared, target: Target, path: &Path) -> Result<Attempt> {
        let Prepared { optimised, lowered, .. } = kernel;
        let built = target.check_limits(lowered);
        let built =
            built.and_then(|()| pipeline::emit(optimised, lowered, target, &self.folders.tools));
        let failure = match built {
            Ok(built) => {
                let entry = Entry { usage: target.vendor.usage(&built.code), built };
                return cache::store(path, "", &entry).map(|()| Ok(entry));
            }
            Err(Failure::Internal(cause)) => Failure::Internal(format!("for {target}, {cause}")),
            Err(other) => other,
        };
        if self.selection.names(target.processor) || matches!(failure, Failure::Environment(_)) {
            return Err(failure);
        }
        Ok(Err(workers::blame(failure)))
    }
}

fn describe(kernel: &Kernel, lowered: Lowered, images: Vec<(Target, Entry)>) -> Compiled {
    let Lowered { interface, buffer_offsets, constants, shared_bytes, sites, .. } = lowered;
    let stack_bytes = images.iter().map(|(_, it)| it.built.stack_bytes).max().unwrap_or(0);
    let recursion_bytes = images.iter().map(|(_, it)| it.built.recursion_bytes).max().unwrap_or(0);
    let images = images.into_iter().map(|(target, it)| Image {
        target: target.to_string(),
        siblings: target.generic.map_or(String::new(), |_| target.siblings.join(" ")),
        code: it.built.code,
        proof: it.built.proof,
    });
    Compiled {
        id: kernel.id,
        name: kernel.path.clone(),
        source: kernel.source.clone(),
        symbol: interface.symbol,
        signature: kernel.signature,
        buffer_offsets,
        constants,
        shared_bytes,
        stack_bytes,
        recursion_bytes,
        atomics: lowered.atomics,
        sites,
        images: images.collect(),
        misfits: Vec::new(),
        host_image: None,
    }
}
