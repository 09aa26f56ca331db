//! Writes out the IR between passes, for those who work on them.

use std::path::PathBuf;
use std::{env, fs};

use crate::llvm::Module;
use crate::support::failure::{Failure, Result};
use crate::support::{folders, names};

pub struct Dump<'m, 'c> {
    module: &'m Module<'c>,
    /// The stage's own, if the IR is wanted.
    folder: Option<PathBuf>,
    count: usize,
}

impl<'m, 'c> Dump<'m, 'c> {
    pub fn new(module: &'m Module<'c>, stage: &str) -> Result<Self> {
        let root = env::var_os("KERNITE_DUMP_IR").filter(|root| !root.is_empty());
        let folder =
            root.map(|root| folders::create(PathBuf::from(root).join(stage))).transpose()?;
        let mut dump = Self { module, folder, count: 0 };
        dump.after("input").map(|()| dump)
    }

    pub fn after(&mut self, statement: &str) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let pass = statement.rsplit(" = ").next().unwrap_or_default();
        let path = folder.join(format!("{:02}-{}.ll", self.count, names::plain(pass.trim())));
        self.count += 1;
        fs::write(&path, self.module.to_string()).map_err(Failure::io("write", &path))
    }
}
