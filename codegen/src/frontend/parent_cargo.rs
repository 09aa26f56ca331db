//! Finds the cargo command that started this build, in `/proc`.
//!
//! It reads the files itself, as the `procfs` crate would lengthen every project's first build.

use std::collections::{HashMap, VecDeque};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::iter::successors;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::aliases::Aliases;
use super::invocation::Invocation;
use crate::driver::process;

/// The nearest cargo among the ancestors of `process`, and its program.
fn cargo_above(process: PathBuf) -> Option<(PathBuf, PathBuf)> {
    let parent = |process: &PathBuf| {
        let status = fs::read_to_string(process.join("status")).ok()?;
        let id = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        Some(Path::new("/proc").join(id.trim()))
    };
    successors(Some(process), parent).find_map(|process| {
        let program = process.join("exe").read_link().ok()?;
        (program.file_name()? == "cargo").then_some((process, program))
    })
}

/// The command of the cargo that asked for `own`, less the options that name its folders.
pub fn command(own: &Invocation) -> Option<Command> {
    // A wrapper such as sccache has a server run rustc, and waits with the same command line.
    let is_wrapper = |process: &PathBuf| {
        let words = read_words(&process.join("cmdline")).unwrap_or_default();
        let has = |text: &str| words.iter().any(|word| word.as_bytes().ends_with(text.as_bytes()));
        ["--out-dir", "-Cextra-filename"].iter().all(|name| own.value(name).is_some_and(has))
    };
    let (process, program) = cargo_above("/proc/self".into()).or_else(|| {
        let processes = fs::read_dir("/proc").ok()?.flatten().map(|process| process.path());
        processes.filter(is_wrapper).find_map(cargo_above)
    })?;

    let folder = process.join("cwd").read_link().ok()?;
    let halves = |variable: &OsString| {
        let mut halves = variable.as_bytes().splitn(2, |&byte| byte == b'=');
        Some((OsStr::from_bytes(halves.next()?).into(), OsStr::from_bytes(halves.next()?).into()))
    };
    let variables: HashMap<OsString, OsString> =
        read_words(&process.join("environ"))?.iter().filter_map(halves).collect();
    let cargo = || {
        let mut cargo = Command::new(&program);
        cargo.current_dir(&folder).env_clear().envs(&variables);
        cargo
    };
    let listing = process::output(cargo().args(["--list", "--color=never"])).ok()?.ok()?;
    let mut cargo = cargo();
    let aliases = Aliases::new(String::from_utf8_lossy(&listing).into(), &folder, variables);

    let typed = without_folders(&read_words(&process.join("cmdline"))?[1..]);
    let expanded = aliases.expand(typed.clone());
    let kept = without_folders(&expanded);
    // An alias that names no folder is left for cargo to read.
    cargo.args(if kept == expanded { typed } else { kept });
    Some(cargo)
}

/// A second cargo in the first one's folders would wait for its lock for ever.
fn without_folders(words: &[OsString]) -> Vec<OsString> {
    let mut words = VecDeque::from(words.to_vec());
    let names_folder = |option: &[u8]| {
        let starts = ["--target-dir=", "--config=build.target-dir", "--config=build.build-dir"];
        starts.iter().any(|start| option.starts_with(start.as_bytes()))
    };
    let mut kept = Vec::new();
    while let Some(word) = words.pop_front() {
        let next = words.front().map_or(&[][..], |next| next.as_bytes());
        if names_folder(word.as_bytes()) {
            continue;
        } else if names_folder(&[word.as_bytes(), next].join(&b'=')) {
            words.pop_front();
        } else {
            kept.push(word);
        }
    }
    kept
}

/// The words of a file in which each ends with a NUL.
pub fn read_words(path: &Path) -> Option<Vec<OsString>> {
    let bytes = fs::read(path).ok()?;
    let words = bytes.strip_suffix(b"\0")?.split(|&byte| byte == 0);
    Some(words.map(|word| OsStr::from_bytes(word).into()).collect())
}
