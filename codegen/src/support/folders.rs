//! Where the code generator reads and writes.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::failure::{Failure, Result};
use super::process;
use crate::Invocation;

const CACHE: &str = "kernite-cache";

/// What a vendor may need beside LLVM.
pub struct Tools {
    /// The toolchain's `rust-lld`.
    pub linker: PathBuf,
    pub scratch: PathBuf,
}

impl Tools {
    /// Makes a shared library of `object`, with the linker's further `options`.
    pub fn link(&self, object: &[u8], options: &[&OsStr]) -> Result<Vec<u8>> {
        let input = self.scratch.join(format!("{:?}.o", std::thread::current().id()));
        fs::write(&input, object).map_err(Failure::io("write", &input))?;
        let common = ["-flavor", "gnu", "-shared", "--threads=1", "-o", "-"];
        process::output(Command::new(&self.linker).args(common).arg(&input).args(options))
    }
}

pub struct Folders {
    /// The copies of the images, for users to read.
    pub copies: PathBuf,
    /// What is kept between builds of this crate.
    pub unit: PathBuf,
    pub images: PathBuf,
    /// What is removed after each build.
    pub scratch: PathBuf,
    /// The bitcode of dependencies, which all crates of a profile share.
    pub dependencies: PathBuf,
    pub standard_library: PathBuf,
    pub tools: Tools,
}

impl Folders {
    fn unit(invocation: &Invocation) -> PathBuf {
        invocation.profile_folder().join(CACHE).join(invocation.unit())
    }

    /// Waits until no other process is building this unit.
    pub fn lock(invocation: &Invocation) -> Result<File> {
        lock(&create(Self::unit(invocation))?)
    }

    /// The scratch folder, emptied of what a killed build left.
    pub fn fresh_scratch(invocation: &Invocation) -> Result<PathBuf> {
        let scratch = Self::unit(invocation).join("scratch");
        let _ = fs::remove_dir_all(&scratch);
        create(scratch)
    }

    pub fn create(invocation: &Invocation) -> Result<Self> {
        let (profile, unit) = (invocation.profile_folder(), Self::unit(invocation));
        let mut rustc = Command::new(&invocation.rustc);
        rustc
            .arg("--print=target-libdir")
            .args(invocation.value("--sysroot").map(|it| format!("--sysroot={it}")));
        let printed = process::output(&mut rustc)?;
        let host_library = PathBuf::from(String::from_utf8_lossy(&printed).trim_end());
        let standard_library = match invocation.value("--target") {
            Some(target) => host_library.join("../..").join(target).join("lib"),
            None => host_library.clone(),
        };
        // A distribution's toolchain leaves the linker to the system, as it does LLVM.
        let own_linker = host_library.with_file_name("bin/rust-lld");
        let linker = if own_linker.exists() { own_linker } else { "ld.lld".into() };
        Ok(Self {
            copies: profile.join("kernite").join(invocation.crate_name()),
            images: create(unit.join("images"))?,
            scratch: unit.join("scratch"),
            dependencies: create(profile.join(CACHE).join("dependencies.d"))?,
            standard_library,
            tools: Tools { linker, scratch: unit.join("scratch") },
            unit,
        })
    }
}

pub fn create(folder: PathBuf) -> Result<PathBuf> {
    fs::create_dir_all(&folder).map_err(Failure::io("create", &folder))?;
    Ok(folder)
}

/// Has `folder` to itself until the file and all its copies are closed.
pub fn lock(folder: &Path) -> Result<File> {
    let path = folder.join("lock");
    let file = File::options().read(true).append(true).create(true).open(&path);
    file.and_then(|file| file.lock().map(|()| file)).map_err(Failure::io("lock", &path))
}
