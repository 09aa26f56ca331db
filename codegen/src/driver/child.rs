//! Runs the code generator in a process of its own.
//!
//! The LLVM in the user's rustc is the one that compiles their crate: its options are global, and
//! a fatal error would end it. The child is another rustc, on one line that calls a hidden macro,
//! which is how it gets this code and the toolchain's LLVM with nothing installed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use super::workers;
use crate::support::failure::{Failure, Result};
use crate::support::folders::Folders;
use crate::support::{cache, process};
use crate::target::options;
use crate::{Diagnostic, Invocation, Outcome};

const FOLDER_VARIABLE: &str = "KERNITE_JOB";
const JOB: &str = "job";
const OUTCOME: &str = "outcome";

/// Compiles the kernels of the crate that `invocation` builds. `macros` is the macros' library.
pub fn build_in_child(invocation: &Invocation, macros: &Path) -> Outcome {
    run_child(invocation, macros).unwrap_or_else(|failure| failed(failure.diagnostics(None)))
}

fn run_child(invocation: &Invocation, macros: &Path) -> Result<Outcome> {
    let lock = Folders::lock(invocation)?;
    let scratch = Folders::fresh_scratch(invocation)?;
    // A cached image would skip the passes whose IR is wanted.
    let compiler = format!("{} {:?}", cache::stamp(macros), env::var_os("KERNITE_DUMP_IR"));
    cache::store(&scratch.join(JOB), "", &(invocation.clone(), compiler))?;
    let source = scratch.join("kernite_child.rs");
    fs::write(&source, "kernite_macros::__generate_images!();")
        .map_err(Failure::io("write", &source))?;

    let mut rustc = Command::new(&invocation.rustc);
    rustc.arg(&source).args(["--edition=2024", "--crate-type=lib", "--emit=metadata"]);
    rustc.arg(format!("--extern=kernite_macros={}", macros.display()));
    rustc.arg("--out-dir").arg(&scratch).env(FOLDER_VARIABLE, &scratch);
    workers::JOBSERVER.configure(&mut rustc);
    // What a killed build leaves running keeps the lock, and so cannot disturb the next one.
    let failure = process::run(rustc.stdin(lock)).err();
    let outcome = cache::load(&scratch.join(OUTCOME), "");
    let _ = fs::remove_dir_all(&scratch);
    outcome.ok_or_else(|| failure.unwrap_or_else(|| Failure::Internal("it left no result".into())))
}

/// The child's half of [`build_in_child`].
pub fn serve() -> ! {
    options::configure(|reason| finish(&failed(workers::blame(Failure::Internal(reason.into())))));
    let build = || {
        let job = cache::load(&scratch().join(JOB), "");
        let (invocation, compiler): (Invocation, String) = job.expect("the parent wrote the job");
        super::build(&invocation, &Folders::create(&invocation)?, &compiler)
    };
    let builder = thread::Builder::new().stack_size(workers::STACK_BYTES);
    let outcome = builder
        .spawn(move || workers::guard(build))
        .expect("the system has a thread to spare")
        .join();
    finish(&outcome.expect("panics are caught").unwrap_or_else(failed))
}

fn scratch() -> PathBuf {
    env::var_os(FOLDER_VARIABLE).expect("only Kernite calls this macro").into()
}

fn failed(errors: Vec<Diagnostic>) -> Outcome {
    Outcome { errors, ..Outcome::default() }
}

fn finish(outcome: &Outcome) -> ! {
    let stored = cache::store(&scratch().join(OUTCOME), "", outcome);
    std::process::exit(stored.map_or_else(
        |failure| {
            eprintln!("{failure:?}");
            1
        },
        |()| 0,
    ))
}
