//! Links the toolchain's own LLVM, and compiles the maths library to bitcode.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const OLDEST_LLVM: u32 = 22;

fn main() {
    println!("cargo::rerun-if-changed=builtins");
    if let Err(message) = link_llvm().and_then(|()| compile_builtins()) {
        println!("cargo::error={}", message.replace('\n', " "));
    }
}

fn link_llvm() -> Result<(), String> {
    let version = rustc(&["-vV"])?;
    let llvm = version.lines().find_map(|line| line.strip_prefix("LLVM version: "));
    let major = llvm.and_then(|llvm| llvm.split('.').next()?.parse::<u32>().ok());
    if major.is_none_or(|major| major < OLDEST_LLVM) {
        return Err(format!("Kernite needs a Rust with LLVM {OLDEST_LLVM}: 1.95 or later"));
    }

    let folder = Path::new(rustc(&["--print", "sysroot"])?.trim_end()).join("lib");
    let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
    let mut names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let library = names.find(|name| name.starts_with("libLLVM.so")).ok_or_else(|| {
        let folder = folder.display();
        format!(
            "Kernite uses the toolchain's LLVM, and {folder} has none: install Rust with rustup"
        )
    })?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib=dylib:+verbatim={library}");
    // The tests of this package run outside rustc, which would have loaded the library.
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", folder.display());
    Ok(())
}

fn compile_builtins() -> Result<(), String> {
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("builtins.bc");
    let output = output.to_str().ok_or("the path of the target folder is not UTF-8")?;
    let source = ["builtins/lib.rs", "--crate-name=builtins", "--crate-type=lib", "--edition=2024"];
    let unoptimised = ["-Copt-level=3", "-Cno-prepopulate-passes", "-Cpasses=name-anon-globals"];
    let rest =
        ["-Cpanic=abort", "-Ccodegen-units=1", "--cap-lints=allow", "--emit=llvm-bc", "-o", output];
    rustc(&[&source[..], &unoptimised, &rest].concat()).map(drop)
}

fn rustc(arguments: &[&str]) -> Result<String, String> {
    let rustc = env::var_os("RUSTC").expect("cargo sets it");
    let output = Command::new(rustc).args(arguments).output().map_err(|error| error.to_string())?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}
