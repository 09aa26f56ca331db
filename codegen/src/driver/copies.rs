//! Leaves each image and its IR under `target/<profile>/kernite/<crate>/`, for users to read.

use std::collections::{HashMap, HashSet};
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
    ordinals: HashMap<(String, &'static str), usize>,
}

impl<'a> Copies<'a> {
    pub fn new(folders: &'a Folders) -> Self {
        Self { folders, written: Vec::new(), ordinals: HashMap::new() }
    }

    pub fn write(&mut self, kernel: &Kernel, target: Target, built: &Built) -> Result<()> {
        let folder = folders::create(self.folders.copies.clone())?;
        let arguments = kernel.path.find('<').map_or("", |start| &kernel.path[start..]);
        let stem = names::plain(&(names::last(&kernel.path) + arguments));
        // Two modules can each have a kernel of one name, and two closures have one name.
        let ordinal = self.ordinals.entry((kernel.path.clone(), target.processor)).or_default();
        let unique = cache::digest(format!("{} {ordinal}", kernel.path).as_bytes()) as u32;
        *ordinal += 1;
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
        let current: HashSet<_> = self.written.iter().collect();
        for name in cache::load::<Vec<String>>(&list, "").unwrap_or_default() {
            if !current.contains(&name) {
                let _ = fs::remove_file(self.folders.copies.join(name));
            }
        }
        cache::store(&list, "", &self.written)
    }
}
