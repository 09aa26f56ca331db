//! A new package that depends on Kernite, and what cargo spends on it.

use std::collections::HashSet;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use procfs::WithCurrentSystemInfo;
use procfs::process::{Process, all_processes};
use tempfile::TempDir;
use walkdir::WalkDir;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub processor_seconds: f64,
    /// The most that all processes of the build held together, in samples.
    pub peak_bytes: u64,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.2} s ({:.2} s of processor time)", self.seconds, self.processor_seconds)
    }
}

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Result<Self> {
        Self::with_dependencies(&format!("kernite.path = {:?}", repository().join("runtime")))
    }

    pub fn without_kernite() -> Result<Self> {
        Self::with_dependencies("")
    }

    fn with_dependencies(lines: &str) -> Result<Self> {
        let folder = TempDir::new()?;
        let manifest =
            format!("package = {{ name = \"app\", edition = \"2024\" }}\n[dependencies]\n{lines}");
        fs::write(folder.path().join("Cargo.toml"), manifest)?;
        fs::copy(repository().join("Cargo.lock"), folder.path().join("Cargo.lock"))?;
        fs::create_dir(folder.path().join("src"))?;
        let project = Self(folder);
        project.cargo("fetch", "")?;
        Ok(project)
    }

    pub fn write(&self, module: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.0.path().join(format!("src/{module}.rs")), text)?)
    }

    /// Runs `cargo` with `arguments` and two jobs, after writing `program`.
    pub fn cargo(&self, arguments: &str, program: &str) -> Result<Cost> {
        self.write("main", program)?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(arguments.split(' ')).arg("--quiet").current_dir(&self.0).process_group(0);
        cargo.env("CARGO_BUILD_JOBS", "2").env("CARGO_TARGET_DIR", "target");
        cargo.env_remove("KERNITE_TARGETS");

        let (start, ticks) = (Instant::now(), childrens_ticks()?);
        let mut cargo = cargo.spawn()?;
        let group = cargo.id().cast_signed();
        let waiter = thread::spawn(move || cargo.wait().map(|status| (status, start.elapsed())));
        let mut peak_bytes = 0;
        while !waiter.is_finished() {
            peak_bytes = peak_bytes.max(resident_bytes(group)?);
            thread::sleep(Duration::from_millis(200));
        }
        let (status, time) = waiter.join().expect("waiting does not panic")?;
        ensure!(status.success(), "cargo {arguments} failed");
        let processor_seconds =
            (childrens_ticks()? - ticks) as f64 / procfs::ticks_per_second() as f64;
        Ok(Cost { seconds: time.as_secs_f64(), processor_seconds, peak_bytes })
    }

    /// Removes what Kernite and rustc keep of the package itself.
    pub fn forget(&self) -> Result<()> {
        let debug = self.0.path().join("target/debug");
        for folder in ["kernite", "kernite-cache"].map(|name| debug.join(name)) {
            fs::remove_dir_all(folder)?;
        }
        Ok(fs::remove_dir_all(debug.join("incremental"))?)
    }

    /// The size of all that Kernite keeps between builds.
    pub fn cache_bytes(&self) -> Result<u64> {
        let entries = WalkDir::new(self.0.path().join("target/debug/kernite-cache")).into_iter();
        entries.map(|entry| Ok(entry?.metadata()?.len())).sum()
    }

    /// The file of PTX that was written last.
    pub fn newest_ptx(&self) -> Result<PathBuf> {
        let files = fs::read_dir(self.0.path().join("target/debug/kernite/app"))?.flatten();
        let files = files.filter(|file| file.file_name().to_string_lossy().ends_with(".ptx"));
        let newest = files
            .max_by_key(|file| (file.metadata().and_then(|it| it.modified()).ok(), file.path()));
        Ok(newest.context("there is no PTX")?.path())
    }

    /// Each image in the cache, and when it was generated.
    pub fn images(&self) -> Result<HashSet<(PathBuf, SystemTime)>> {
        let mut images = HashSet::new();
        for unit in fs::read_dir(self.0.path().join("target/debug/kernite-cache"))? {
            for image in fs::read_dir(unit?.path().join("images")).into_iter().flatten().flatten() {
                if image.path().extension().is_some_and(|it| it != "defaults") {
                    images.insert((image.path(), image.metadata()?.modified()?));
                }
            }
        }
        Ok(images)
    }
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn childrens_ticks() -> Result<i64> {
    let own = Process::myself()?.stat()?;
    Ok(own.cutime + own.cstime)
}

fn resident_bytes(group: i32) -> Result<u64> {
    // A process may end meanwhile.
    let processes = all_processes()?.filter_map(|process| process.ok()?.stat().ok());
    Ok(processes.filter(|it| it.pgrp == group).map(|it| it.rss_bytes().get()).sum())
}
