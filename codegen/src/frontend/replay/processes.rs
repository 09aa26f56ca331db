//! Other processes, as Linux shows them.
//!
//! A command must be repeated byte for byte, and the crates that read `/proc` drop empty words.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::iter::successors;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// A folder of `/proc`. Any question may go unanswered, as the process can end or be another user's.
pub struct Process(PathBuf);

impl Process {
    pub fn current() -> Self {
        Self("/proc/self".into())
    }

    pub fn all() -> impl Iterator<Item = Self> {
        fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| Self(entry.path()))
    }

    /// This one, its parent, and so on.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |child| {
            let status = fs::read_to_string(child.0.join("status")).ok()?;
            let id = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
            Some(Self(Path::new("/proc").join(id.trim())))
        })
    }

    pub fn program(&self) -> Option<PathBuf> {
        self.0.join("exe").read_link().ok()
    }

    pub fn folder(&self) -> Option<PathBuf> {
        self.0.join("cwd").read_link().ok()
    }

    pub fn command(&self) -> Option<Vec<OsString>> {
        read_words(&self.0.join("cmdline"))
    }

    pub fn environment(&self) -> Option<HashMap<OsString, OsString>> {
        let split = |variable: OsString| {
            let mut halves =
                variable.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
            Some((halves.next()?.into(), halves.next()?.into()))
        };
        Some(read_words(&self.0.join("environ"))?.into_iter().filter_map(split).collect())
    }
}

/// The words of a file in which each ends with a NUL.
pub fn read_words(path: &Path) -> Option<Vec<OsString>> {
    let bytes = fs::read(path).ok()?;
    let words = bytes.strip_suffix(b"\0")?.split(|&byte| byte == 0);
    Some(words.map(|word| OsStr::from_bytes(word).into()).collect())
}
