//! Runs the pipeline over a crate: in which process, on which threads, and with which files.

pub mod child;
mod copies;
mod default_targets;
mod job;
mod repeat;
mod report;
mod source;
mod workers;

use std::collections::HashSet;

use self::copies::Copies;
use self::job::{Job, State};
use self::source::Source;
use crate::frontend::captures;
use crate::kernel::Settings;
use crate::pipeline::Program;
use crate::support::cache;
use crate::support::failure::{Failure, Result};
use crate::support::folders::Folders;
use crate::target::selection::Selection;
use crate::{Invocation, Outcome};

/// What all kernels of one crate share.
struct Build<'a> {
    source: Source<'a>,
    selection: Selection,
    settings: Settings,
    folders: &'a Folders,
    /// Changes with the code generator.
    compiler: &'a str,
}

fn build(invocation: &Invocation, folders: &Folders, compiler: &str) -> Result<Outcome> {
    let targets = std::env::var_os("KERNITE_TARGETS").unwrap_or_default();
    let selection = Selection::parse(&targets.to_string_lossy())?;
    let is_optimised = matches!(invocation.value("-Copt-level"), Some("2" | "3"));
    let settings = Settings { has_lines: wants_line_tables()?, is_optimised };
    let mut outcome = Outcome::default();

    let (source, program) = match Source::import(invocation, folders) {
        // The host evaluates the same constants, as late as this failure would show.
        Err(Failure::Command(complaint)) if complaint.contains("error[E0080]") => {
            return Ok(outcome);
        }
        Err(Failure::Command(complaint)) => {
            let failure = format!("Kernite could not compile this crate for GPUs:\n{complaint}");
            return Ok(Outcome { device_pass_failure: Some(failure), ..outcome });
        }
        other => other?,
    };
    let build = Build { source, selection, settings, folders, compiler };
    outcome.errors.extend(captures::find_pointers(&program.kernels, &build.source.device_pass)?);
    build.compile_if_changed(&program, &mut outcome)?;
    outcome.declarations = program.declarations;

    // The instances of a generic kernel share its mistakes.
    let mut seen = HashSet::new();
    let without_numbers = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    outcome.errors.retain(|error| seen.insert((error.definition, without_numbers(&error.message))));
    Ok(outcome)
}

fn wants_line_tables() -> Result<bool> {
    let value = std::env::var_os("KERNITE_LINE_TABLES").unwrap_or_default();
    kernite_abi::parse_switch(&value.to_string_lossy(), false).ok_or_else(|| {
        Failure::refuse(format!("KERNITE_LINE_TABLES is {value:?}"), "set it to 1 or 0")
    })
}

impl Build<'_> {
    /// Takes the last build's kernels if they came from the same IR, and their files are untouched.
    fn compile_if_changed(&self, program: &Program, outcome: &mut Outcome) -> Result<()> {
        let Self {
            selection: Selection { named, has_defaults }, settings, folders, compiler, ..
        } = self;
        let targets = Vec::from_iter(named.iter().map(|target| target.processor));
        let inputs =
            (program.parts.digests(), &program.kernels, targets, has_defaults, settings, compiler);
        let key = || {
            format!("{inputs:?}")
                + &cache::stamp_all(&folders.images)
                + &cache::stamp_all(&folders.copies)
        };
        let entry = folders.unit.join("kernels");
        if let Some(kernels) = cache::load(&entry, &key()) {
            outcome.kernels = kernels;
            return Ok(());
        }
        self.compile(program, outcome)?;
        if outcome.errors.is_empty() {
            cache::store(&entry, &key(), &outcome.kernels)
        } else {
            Ok(())
        }
    }

    fn compile(&self, program: &Program, outcome: &mut Outcome) -> Result<()> {
        let mut jobs = Vec::new();
        let kernels = Vec::from_iter(program.kernels.iter().map(|kernel| (kernel, ())));
        for job in workers::map(&kernels, |kernel, ()| Job::prepare(self, program, kernel)) {
            match job {
                Ok(job) => jobs.push(job),
                Err(errors) => outcome.errors.extend(errors),
            }
        }
        if let changes = repeat::find_changes(self, program, &jobs)?
            && !changes.is_empty()
        {
            outcome.errors.extend(changes);
            return Ok(());
        }
        self.emit_missing(&mut jobs);

        cache::keep_only(&self.folders.images, &jobs.iter().flat_map(Job::cache_entries).collect());
        let mut copies = Copies::new(self.folders);
        for job in jobs {
            copies.write(&job)?;
            outcome.errors.extend(job.errors());
            outcome.kernels.push(job.finish());
        }
        copies.remove_stale()
    }

    fn emit_missing(&self, jobs: &mut [Job]) {
        let mut missing = Vec::new();
        for (index, job) in jobs.iter().enumerate() {
            missing.extend(job.missing().map(|image| (job.kernel, (index, image))));
        }
        let target = |(job, image): (usize, usize)| jobs[job].images[image].0;
        // Target by target, as back ends whose switches differ cannot run at once.
        missing.sort_by_key(|&(_, image)| target(image).processor);
        let states = workers::map(&missing, |_, &image| jobs[image.0].emit(self, target(image)));
        for ((_, (job, image)), state) in missing.into_iter().zip(states) {
            jobs[job].images[image].1 = state.unwrap_or_else(State::Failed);
        }
    }
}
