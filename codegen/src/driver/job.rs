//! One kernel's way through a build: which images it needs, and which of them the cache has.

use std::path::PathBuf;

use kernite_abi::{NO_CLUSTERS, atomics};
use nanoserde::{DeBin, SerBin};

use super::default_targets::{self, Members};
use super::{Build, workers};
use crate::kernel::{Kernel, Lowered};
use crate::pipeline::{self, Program};
use crate::support::cache;
use crate::support::failure::{Failure, Result};
use crate::target::{Built, Target, Usage};
use crate::{Compiled, Diagnostic, HostImage, Image, digest, host_image};

pub struct Job<'k> {
    pub kernel: &'k Kernel,
    pub lowered: Lowered,
    pub images: Vec<(Target, State)>,
    /// The CPU's image, if the kernel needs one.
    host_image: Option<HostImage>,
    /// Empty until an image has to be made.
    optimised: Vec<u8>,
    /// What the names of its cache entries start with.
    key: PathBuf,
    /// Its entries beside those of the images.
    other_entries: Vec<PathBuf>,
}

pub enum State {
    Missing,
    Ready(Entry),
    /// The kernel does not fit a default target, or one that refuses at the launch. The build goes on.
    Misfit(Vec<Diagnostic>),
    /// The kernel asks for clusters, and the target has none. That is an error of the launch only.
    Incapable,
    Failed(Vec<Diagnostic>),
}

/// What the cache holds of one image.
#[derive(SerBin, DeBin)]
pub struct Entry {
    pub built: Built,
    pub usage: Usage,
}

impl<'k> Job<'k> {
    /// Lowers the kernel, and does all that its missing images share.
    pub(super) fn prepare(build: &Build, program: &Program, kernel: &'k Kernel) -> Result<Self> {
        let lowered = pipeline::lower(program, kernel, build.settings)?;
        let mut strict = build.selection.named.iter().filter(|it| !it.isa.refuses_at_launch());
        strict.try_for_each(|target| target.check_limits(&lowered))?;
        let key = digest((lowered.meaning() + build.compiler).as_bytes());
        let key = build.folders.images.join(format!("{key:032x}"));
        let (images, host_image, optimised, other_entries) = Default::default();
        let mut job = Self { kernel, lowered, images, host_image, optimised, key, other_entries };

        let mut targets = [build.selection.named.clone(), job.default_targets(build)?].concat();
        targets.extend(job.extensions(&targets)?);
        for target in targets {
            let state = if job.lowered.interface.cluster > 1
                && !target.isa.has_clusters(target.processor)
            {
                State::Incapable
            } else {
                cache::load(&job.entry(target), "").map_or(State::Missing, State::Ready)
            };
            job.images.push((target, state));
        }
        if job.missing().next().is_some() {
            job.optimise()?;
        }
        if job.lowered.atomics & (atomics::WATCHED | atomics::ACTIVE_LANES) != 0
            && let Some((image, entry)) =
                host_image::build(program, kernel, build.settings, build.folders, build.compiler)?
        {
            job.host_image = Some(image);
            job.other_entries.push(entry);
        }
        Ok(job)
    }

    fn optimise(&mut self) -> Result<()> {
        if self.optimised.is_empty() {
            self.optimised = pipeline::optimise(&self.lowered)?;
        }
        Ok(())
    }

    fn default_targets(&mut self, Build { selection, .. }: &Build) -> Result<Vec<Target>> {
        if !selection.has_defaults {
            return Ok(Vec::new());
        }
        let entry = self.key.with_extension("defaults");
        let named = String::from_iter(selection.named.iter().map(|target| target.processor));
        let runs: Vec<Members> = match cache::load(&entry, &named) {
            Some(runs) => runs,
            None => {
                self.optimise()?;
                let runs =
                    default_targets::choose(&self.optimised, &self.lowered.interface, selection)?;
                cache::store(&entry, &named, &runs).map(|()| runs)?
            }
        };
        self.other_entries.push(entry);
        Ok(runs.iter().map(Members::target).collect())
    }

    /// The targets with instructions of their own that the kernel needs, for the processors of `targets`.
    fn extensions(&mut self, targets: &[Target]) -> Result<Vec<Target>> {
        let mut needed = Vec::new();
        for (isa, processor) in
            targets.iter().flat_map(|it| it.processors().into_iter().map(|name| (it.isa, name)))
        {
            let Some((name, _)) = isa.extension(processor) else { continue };
            if !self.lowered.has_native || targets.iter().any(|it| it.processor == name) {
                continue;
            }
            let entry = self.key.with_extension(format!("needs_{name}"));
            let is_needed = match cache::load(&entry, "") {
                Some(is_needed) => is_needed,
                None => {
                    self.optimise()?;
                    let target = Target::exactly(isa, processor);
                    let is_needed = default_targets::needs_extension(&self.optimised, target)?;
                    cache::store(&entry, "", &is_needed).map(|()| is_needed)?
                }
            };
            self.other_entries.push(entry);
            needed.extend(is_needed.then(|| Target::exactly(isa, name)));
        }
        Ok(needed)
    }

    fn entry(&self, target: Target) -> PathBuf {
        self.key.with_extension(format!("{}{target}", target.generic.unwrap_or_default()))
    }

    pub fn cache_entries(&self) -> impl Iterator<Item = PathBuf> {
        self.images.iter().map(|&(target, _)| self.entry(target)).chain(self.other_entries.clone())
    }

    /// The indices of the images that have yet to be emitted.
    pub fn missing(&self) -> impl Iterator<Item = usize> {
        (0..self.images.len()).filter(|&index| matches!(self.images[index].1, State::Missing))
    }

    /// Makes an image, and stores it in the cache.
    pub(super) fn emit(&self, build: &Build, target: Target) -> Result<State> {
        let emit = || pipeline::emit(&self.optimised, &self.lowered, target, &build.folders.tools);
        let failure = match target.check_limits(&self.lowered).and_then(|()| workers::catch(emit)) {
            Ok(built) => {
                let entry = Entry { usage: target.isa.usage(&built.code), built };
                return cache::store(&self.entry(target), "", &entry).map(|()| State::Ready(entry));
            }
            Err(Failure::Internal(cause) | Failure::Command(cause)) => {
                Failure::Internal(format!("for {target}, {cause}"))
            }
            Err(other) => other,
        };
        // Without an extension's image, a kernel would be slow for no reason that shows.
        let is_extension = target
            .isa
            .processors()
            .into_iter()
            .filter_map(|it| target.isa.extension(it))
            .any(|(name, _)| name == target.processor);
        let is_needed = is_extension
            || build.selection.names(target.processor) && !target.isa.refuses_at_launch();
        if is_needed || matches!(failure, Failure::Environment(_)) {
            return Err(failure);
        }
        Ok(State::Misfit(workers::blame(failure)))
    }

    pub fn ready(&self) -> impl Iterator<Item = (Target, &Entry)> {
        self.images.iter().filter_map(|(target, state)| match state {
            State::Ready(entry) => Some((*target, entry)),
            _ => None,
        })
    }

    /// Each target that the kernel does not fit, with the reason in one line.
    pub fn misfits(&self) -> impl Iterator<Item = (Target, String)> {
        self.images.iter().filter_map(|(target, state)| match state {
            State::Misfit(errors) => {
                Some((*target, Vec::from_iter(errors.iter().map(one_line)).join("; ")))
            }
            State::Incapable => Some((*target, NO_CLUSTERS.into())),
            _ => None,
        })
    }

    /// Those of the first target that failed. To fit none of a vendor's is most likely a mistake too.
    pub fn errors(&self) -> Vec<Diagnostic> {
        let mut failures = self.images.iter().filter_map(|(target, state)| match state {
            State::Failed(errors) => Some(errors),
            State::Misfit(_) if target.isa.refuses_at_launch() => None,
            State::Misfit(errors) if !self.ready().any(|(it, _)| it.has_isa_of(*target)) => {
                Some(errors)
            }
            _ => None,
        });
        failures.next().cloned().unwrap_or_default()
    }

    pub fn finish(self) -> Compiled {
        let most = |bytes: fn(&Built) -> usize| {
            self.ready().map(|(_, it)| bytes(&it.built)).max().unwrap_or(0)
        };
        let images = self.ready().map(|(target, Entry { built, .. })| Image {
            target: target.to_string(),
            siblings: target.generic.map_or(String::new(), |_| target.siblings.join(" ")),
            code: built.code.clone(),
            proof: built.proof.clone(),
            thread_shared_bytes: built.thread_shared_bytes.clone(),
        });
        Compiled {
            id: self.kernel.id,
            name: self.kernel.path.clone(),
            source: self.kernel.source.clone(),
            signature: self.kernel.signature,
            stack_bytes: most(|it| it.stack_bytes),
            recursion_bytes: most(|it| it.recursion_bytes),
            images: images.collect(),
            misfits: self.misfits().map(|(it, why)| (it.processors().join(" "), why)).collect(),
            callers: self.lowered.callers(),
            host_image: self.host_image,
            symbol: self.lowered.interface.symbol,
            buffer_offsets: self.lowered.interface.buffer_offsets,
            constants: self.lowered.constants,
            shared_bytes: self.lowered.shared_bytes,
            atomics: self.lowered.atomics,
            sites: self.lowered.sites,
        }
    }
}

fn one_line(Diagnostic { message, calls, notes, help, .. }: &Diagnostic) -> String {
    let place = calls.last().map(|call| format!(" at {}", call.location)).unwrap_or_default();
    let rest = notes.iter().chain(help).map(|text| format!("; {}", text.replace('\n', " ")));
    format!("{message}{place}{}", String::from_iter(rest))
}
