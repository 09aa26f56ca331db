//! Stands in for rustc and for build scripts while `frontend/replay` repeats the user's cargo command.
//!
//! That takes a program. The build script's own is linked already, so a copy of it serves.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

/// The target folder of the repeated command, if this process is a part of one.
pub fn replayed_folder() -> Option<PathBuf> {
    env::var_os("KERNITE_REPLAYED").map(PathBuf::from)
}

pub fn run(replayed: &Path) -> io::Result<ExitCode> {
    let mut words = Vec::from_iter(env::args_os().skip(1));
    if words.is_empty() {
        return repeat_build_script(replayed);
    }
    if let Some(rustc) = env::var_os("KERNITE_RUSTC") {
        words.insert(0, rustc);
    } else if !setting("KERNITE_WRAPPER").is_empty() {
        // The user's wrapper comes first, and takes this program for rustc.
        let mut wrapper = Command::new(setting("KERNITE_WRAPPER"));
        wrapper.arg(env::current_exe()?).args(&words[1..]);
        return Err(wrapper.env("KERNITE_RUSTC", &words[0]).exec());
    }
    let after = |option: &str| words.iter().skip_while(|&word| word != option).nth(1);
    let output = after("--out-dir").map(Path::new).filter(|folder| folder.starts_with(replayed));
    match output.zip(after("--crate-name")) {
        Some((folder, name)) => record_rustc(&words, folder, &name.to_string_lossy()),
        // Cargo also asks rustc about itself.
        None => Err(Command::new(&words[0]).args(&words[1..]).exec()),
    }
}

fn setting(name: &str) -> OsString {
    env::var_os(name).unwrap_or_default()
}

/// Writes the command down, and compiles nothing.
fn record_rustc(words: &[OsString], output: &Path, name: &str) -> io::Result<ExitCode> {
    let option = |prefix| words.iter().find_map(|word| word.to_str()?.strip_prefix(prefix));
    let hash = option("metadata=").map(|hash| format!("-{hash}")).unwrap_or_default();
    let suffix = option("extra-filename=");
    let unit = format!("{name}{}", suffix.unwrap_or(&hash));

    let record = Path::new(&setting("KERNITE_RECORDS")).join(&unit);
    fs::create_dir_all(&record)?;
    let write = |file, words: &[OsString]| {
        fs::write(
            record.join(file),
            Vec::from_iter(words.iter().flat_map(|it| [it.as_bytes(), b"\0"])).concat(),
        )
    };
    write("command", words)?;
    write("folder", &[env::current_dir()?.into()])?;
    let variables =
        env::vars_os().map(|(name, value)| OsString::from_iter([name, "=".into(), value]));
    write("environment", &Vec::from_iter(variables))?;

    if name.starts_with("build_script_") {
        let script = output.join(format!("{name}{}", suffix.unwrap_or_default()));
        fs::hard_link(env::current_exe()?, script)?;
    }
    // Failing here stops cargo before it runs, tests or installs anything.
    Ok(if setting("KERNITE_UNIT") == *unit { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Prints what the real build script did, which cargo keeps in one of two places.
fn repeat_build_script(replayed: &Path) -> io::Result<ExitCode> {
    let own = PathBuf::from(setting("OUT_DIR"));
    let real = Path::new(&setting("KERNITE_REAL"))
        .join(own.strip_prefix(replayed).map_err(io::Error::other)?);
    let printed =
        ["output", "run/stdout"].iter().find_map(|file| fs::read(real.with_file_name(file)).ok());
    // Without that the crate's command is not the real one, and must not be used.
    let printed = printed.unwrap_or_else(|| b"cargo:rustc-env=KERNITE_UNSCRIPTED=1\n".into());
    io::Write::write_all(&mut io::stdout(), &printed).map(|()| ExitCode::SUCCESS)
}
