//! Finds the cargo command that started this build.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use super::aliases::Aliases;
use super::processes::Process;
use crate::Invocation;
use crate::support::process;

/// The cargo that asked for `own`.
fn find(own: &Invocation) -> Option<Process> {
    // A wrapper such as sccache has a server run rustc, and waits with the same command line.
    let is_wrapper = |process: &Process| {
        let words = process.command().unwrap_or_default();
        let has = |text: &str| words.iter().any(|word| word.as_bytes().ends_with(text.as_bytes()));
        ["--out-dir", "-Cextra-filename"].iter().all(|name| own.value(name).is_some_and(has))
    };
    let rustcs = [Process::current()].into_iter().chain(Process::all().filter(is_wrapper));
    rustcs
        .flat_map(Process::ancestors)
        .find(|it| it.program().is_some_and(|it| it.ends_with("cargo")))
}

/// Its command, less the options that name its folders.
pub fn command(own: &Invocation) -> Option<Command> {
    let parent = find(own)?;
    let (program, folder, variables) = (parent.program()?, parent.folder()?, parent.environment()?);
    let cargo = || {
        let mut cargo = Command::new(&program);
        cargo.current_dir(&folder).env_clear().envs(&variables);
        cargo
    };
    let listing = process::output(cargo().args(["--list", "--color=never"])).ok()?;
    let mut cargo = cargo();
    let aliases = Aliases::new(String::from_utf8_lossy(&listing).into(), &folder, variables);

    let typed = without_folders(&parent.command()?[1..]);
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
