//! Leaves each image, its IR and its needs under `target/<profile>/kernite/<crate>/`, for users to read.

use std::collections::{HashMap, HashSet};
use std::fs;

use super::job::{Entry, Job};
use super::report;
use crate::support::failure::{Failure, Result};
use crate::support::folders::{self, Folders};
use crate::support::{cache, names};
use crate::target::Target;

pub struct Copies<'a> {
    folders: &'a Folders,
    written: Vec<String>,
    ordinals: HashMap<String, usize>,
}

impl<'a> Copies<'a> {
    pub fn new(folders: &'a Folders) -> Self {
        Self { folders, written: Vec::new(), ordinals: HashMap::new() }
    }

    pub fn write(&mut self, job: &Job) -> Result<()> {
        let kernel = job.kernel;
        folders::create(self.folders.copies.clone())?;
        let arguments = kernel.path.find('<').map_or("", |start| &kernel.path[start..]);
        let stem = names::plain(&(names::last(&kernel.path) + arguments));
        // Two modules can each have a kernel of one name, and two closures have one name.
        let ordinal = self.ordinals.entry(kernel.path.clone()).or_default();
        let unique = cache::digest(format!("{} {ordinal}", kernel.path).as_bytes()) as u32;
        *ordinal += 1;

        let stem = format!("{stem}-{unique:08x}");
        for (target, Entry { built, .. }) in job.ready() {
            let (extension, code) = target.isa.file(&built.code);
            self.update(format!("{stem}.{target}.{extension}"), code)?;
            self.update(format!("{stem}.{target}.ll"), built.ir.as_bytes())?;
        }
        let mut table = resources(job);
        for (target, _) in job.ready().filter(|(target, _)| !target.siblings.is_empty()) {
            table += &format!("  {target} also serves {}\n", target.siblings.join(", "));
        }
        for (target, reason) in job.misfits() {
            table += &format!("  no image for {}: {reason}\n", target.processors().join(", "));
        }
        table += &report::findings(job);
        self.update(format!("{stem}.txt"), table.as_bytes())
    }

    fn update(&mut self, name: String, contents: &[u8]) -> Result<()> {
        let path = self.folders.copies.join(&name);
        self.written.push(name);
        if fs::read(&path).ok().as_deref() == Some(contents) {
            return Ok(());
        }
        fs::write(&path, contents).map_err(Failure::io("write", &path))
    }

    /// Removes what this unit's last build wrote and this one did not. A crate's tests share the folder.
    pub fn remove_stale(self) -> Result<()> {
        let list = self.folders.unit.join("copies");
        let current: HashSet<_> = self.written.iter().collect();
        for name in cache::load::<Vec<String>>(&list, "").unwrap_or_default() {
            if !current.contains(&name) {
                let _ = fs::remove_file(self.folders.copies.join(name));
            }
        }
        cache::store(&list, "", &self.written)
    }
}

/// A table with a row for each target.
fn resources(job: &Job) -> String {
    let (kernel, shared_bytes) = (job.kernel, job.lowered.shared_bytes);
    let mut table = format!("{}\n  target   shared bytes  stack bytes  registers\n", kernel.path);
    for (Target { processor, .. }, Entry { built, usage }) in job.ready() {
        let (stack_bytes, registers) = (usage.stack_bytes.max(built.stack_bytes), &usage.registers);
        table += &format!("  {processor:<8} {shared_bytes:>12} {stack_bytes:>12}  {registers}\n");
    }
    table
}
