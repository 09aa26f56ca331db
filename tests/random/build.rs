//! Writes the kernels that the test includes.

use std::path::Path;
use std::{env, fs};

use kernite_random_generator::{Program, source_file};

fn main() {
    let source = if let Some(path) = setting("KERNITE_RANDOM_FILE") {
        println!("cargo::rerun-if-changed={path}");
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    } else {
        let first = number("KERNITE_RANDOM_SEED", 0);
        let seeds = first..first + number("KERNITE_RANDOM_COUNT", 100);
        source_file(seeds.map(|seed| (format!("seed_{seed}"), Program::new(seed))))
    };
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("kernels.rs"), source).unwrap();
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok()
}

fn number(name: &str, default: u64) -> u64 {
    let parse = |value: String| value.parse().unwrap_or_else(|_| panic!("{name} is not a number"));
    setting(name).map_or(default, parse)
}
