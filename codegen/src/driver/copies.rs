//! Leaves each image, its IR and its needs under `target/<profile>/kernite/<crate>/`, for users to read.

use std::collections::{HashMap, HashSet};
use std::fs;

use super::folders::{self, Folders};
use super::misfits::Misfit;
use super::{Entry, cache};
use crate::failure::{Failure, Result};
use crate::kernel::Kernel;
use crate::names;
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

    pub fn write(
        &mut self,
        kernel: &Kernel,
        shared_bytes: usize,
        images: &[(Target, Entry)],
        misfits: &[Misfit],
    ) -> Result<()> {
        folders::create(self.folders.copies.clone())?;
        let arguments = kernel.path.find('<').map_or("", |start| &kernel.path[start..]);
        let stem = names::plain(&(names::last(&kernel.path) + arguments));
        // Two modules can each have a kernel of one name, and two closures have one name.
        let ordinal = self.ordinals.entry(kernel.path.clone()).or_default();
        let unique = cache::digest(format!("{} {ordinal}", kernel.path).as_bytes()) as u32;
        *ordinal += 1;

        let stem = format!("{stem}-{unique:08x}");
        for (target, Entry { built, .. }) in images {
            let (extension, code) = target.vendor.file(&built.code);
            self.update(format!("{stem}.{target}.{extension}"), code)?;
            self.update(format!("{stem}.{target}.ll"), built.ir.as_bytes())?;
        }
        let mut table = resources(kernel, shared_bytes, images);
        for (target, _) in images.iter().filter(|(target, _)| !target.siblings.is_empty()) {
            table += &format!("  {target} also serves {}\n", target.siblings.join(", "));
        }
        for misfit in misfits {
            let processors = misfit.target.processors().join(", ");
            table += &format!("  no image for {processors}: {}\n", misfit.reason());
        }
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
fn resources(kernel: &Kernel, shared_bytes: usize, images: &[(Target, Entry)]) -> String {
    let mut table = format!("{}\n  target   shared bytes  stack bytes  registers\n", kernel.path);
    for (Target { processor, .. }, Entry { built, usage }) in images {
        let (stack_bytes, registers) = (usage.stack_bytes.max(built.stack_bytes), &usage.registers);
        table += &format!("  {processor:<8} {shared_bytes:>12} {stack_bytes:>12}  {registers}\n");
    }
    table
}
