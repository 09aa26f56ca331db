//! Leaves each image and its IR under `target/<profile>/kernite/<crate>/`, for users to read.

use std::fs;

use super::cache;
use super::folders::{self, Folders};
use crate::failure::{Failure, Result};
use crate::kernel::Kernel;
use crate::names;
use crate::target::{Built, Target};

pub struct Copies<'a> {
    folders: &'a Folders,
    written: Vec<String>,
}

impl<'a> Copies<'a> {
    pub fn new(folders: &'a Folders) -> Self {
        Self { folders, written: Vec::new() }
    }

    pub fn write(&mut self, kernel: &Kernel, target: Target, built: &Built) -> Result<()> {
        let folder = folders::create(self.folders.copies.clone())?;
        let arguments = kernel.path.find('<').map_or("", |start| &kernel.path[start..]);
        // Two modules can each have a kernel of one name, and two closures have one name.
        let unique = u32::from_le_bytes(*kernel.id.first_chunk().expect("an id has 16 bytes"));
        let stem = names::plain(&(names::last(&kernel.path) + arguments));
        for (extension, contents) in [target.vendor.file(&built.code), ("ll", built.ir.as_bytes())]
        {
            let name = format!("{stem}-{unique:08x}.{target}.{extension}");
            let path = folder.join(&name);
            if fs::read(&path).ok().as_deref() != Some(contents) {
                fs::write(&path, contents).map_err(Failure::io("write", &path))?;
            }
            self.written.push(name);
        }
        Ok(())
    }

    /// Removes what this unit's last build wrote and this one did not. A crate's tests share the folder.
    pub fn remove_stale(self) -> Result<()> {
        let list = self.folders.unit.join("copies");
        let current: std::collections::HashSet<_> = self.written.iter().collect();
        for name in cache::load::<Vec<String>>(&list, "").unwrap_or_default() {
            if !current.contains(&name) {
                let _ = fs::remove_file(self.folders.copies.join(name));
            }
        }
        cache::store(&list, "", &self.written)
    }
}
