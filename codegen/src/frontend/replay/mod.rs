//! Learns the rustc command of each dependency, by running the user's cargo command again.
//!
//! Only the same command resolves the same features. It runs offline, into a folder of its own,
//! under a wrapper that writes each command down and compiles nothing, so it takes about a second.

mod aliases;
mod parent_cargo;
mod processes;

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use self::processes::read_words;
use crate::support::folders::Folders;
use crate::support::invocation::Invocation;
use crate::support::process;

/// The program in `build/stand_in.rs`.
const STAND_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/stand-in"));

/// How cargo ran rustc for one crate.
pub struct Recorded {
    pub invocation: Invocation,
    pub folder: PathBuf,
    environment: Vec<String>,
}

impl Recorded {
    pub fn restore_environment(&self, rustc: &mut Command) {
        let variables = self.environment.iter().filter_map(|variable| variable.split_once('='));
        rustc.current_dir(&self.folder).env_clear().envs(variables);
    }
}

/// The options by which a wrapper could change what a crate means, or its symbols.
const MEANINGFUL: [&str; 6] = [
    "--cfg",
    "-Cdebug-assertions",
    "-Cinstrument-coverage",
    "-Coverflow-checks",
    "-Ctarget-cpu",
    "-Ctarget-feature",
];

type Commands = HashMap<String, Recorded>;

/// The command of each crate that cargo builds before `own`, by its unit, or why they are unknown.
pub fn commands(own: &Invocation, folders: &Folders) -> Result<Commands, String> {
    let is_faithful = |commands: &Commands| {
        let recorded = &commands[&own.unit()].invocation.arguments;
        let mut options = own.arguments.iter().filter(|it| MEANINGFUL.contains(&&*it.name));
        options.all(|it| recorded.contains(it) || it.value.as_deref() == Some("clippy"))
    };
    let plain = record(own, folders, OsString::new())?;
    if is_faithful(&plain) {
        return Ok(plain);
    }
    // The user's wrapper adds options, as cargo-llvm-cov does. One that only caches is left out.
    let wrapped = record(own, folders, env::var_os("RUSTC_WRAPPER").unwrap_or_default())?;
    Some(wrapped).filter(is_faithful).ok_or("a wrapper changes the commands of rustc".into())
}

/// Runs cargo, whose commands pass through `wrapper` if that is not empty.
fn record(own: &Invocation, folders: &Folders, wrapper: OsString) -> Result<Commands, String> {
    let mut cargo = parent_cargo::command(own).ok_or("this build was not started by cargo")?;
    let (replayed, records) = (folders.scratch.join("target"), folders.scratch.join("records"));
    let real = target_folder(own);
    let run = |cargo: &mut Command| -> io::Result<_> {
        let _ = fs::remove_dir_all(&replayed);
        fs::create_dir_all(&records)?;
        let stand_in = folders.scratch.join("stand-in");
        fs::write(&stand_in, STAND_IN)?;
        fs::set_permissions(&stand_in, Permissions::from_mode(0o755))?;
        cargo.env("RUSTC_WRAPPER", stand_in);
        cargo.envs(
            ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "KERNITE_REPLAYED"]
                .map(|name| (name, &replayed)),
        );
        cargo
            .env("KERNITE_WRAPPER", &wrapper)
            .env("KERNITE_REAL", &real)
            .env("KERNITE_RECORDS", &records)
            .env("KERNITE_UNIT", own.unit());
        let output = process::detach(cargo.env("CARGO_NET_OFFLINE", "true")).output()?;
        Ok((output, fs::read_dir(&records)?))
    };
    let (output, recorded) =
        run(&mut cargo).map_err(|error| format!("cannot run cargo: {error}"))?;

    let (replayed, real) = (replayed.display().to_string(), real.display().to_string());
    let read = |record: &Path| {
        let words = |name| -> Option<Vec<String>> {
            let words = read_words(&record.join(name))?.into_iter();
            Some(words.map(|word| word.to_string_lossy().replace(&replayed, &real)).collect())
        };
        let mut command = words("command")?;
        let invocation = Invocation::parse(command.remove(0), command);
        let folder = words("folder")?.pop()?.into();
        let environment = words("environment")?;
        let is_true = !environment.iter().any(|it| it.starts_with("KERNITE_UNSCRIPTED="));
        is_true.then(|| (invocation.unit(), Recorded { invocation, folder, environment }))
    };
    let commands: HashMap<_, _> =
        recorded.flatten().filter_map(|record| read(&record.path())).collect();
    // The records hold the user's environment.
    let _ = fs::remove_dir_all(&records);
    if commands.contains_key(&own.unit()) {
        Ok(commands)
    } else {
        Err(format!(
            "cargo could not repeat the build: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        ))
    }
}

/// The folder above the profile's and, in a cross build, above the target's.
fn target_folder(own: &Invocation) -> PathBuf {
    let mut folder = own.profile_folder();
    folder.pop();
    if own.value("--target").is_some_and(|target| folder.ends_with(target)) {
        folder.pop();
    }
    folder
}
