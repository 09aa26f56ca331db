//! Prints a small kernel that fails as that of a seed does: `shrink SEED [OPTION OF CARGO TEST]…`.
//!
//! It runs the random test with the driver that its own environment gives.

use std::process::{Command, ExitCode};
use std::{env, fs};

use kernite_random_generator::{Program, shrink, source_file};

#[derive(Clone, Copy, PartialEq)]
enum Failure {
    Refused,
    Wrong,
}

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args().skip(1));
    let Some(Ok(seed)) = arguments.first().map(|seed| seed.parse()) else {
        eprintln!("usage: shrink SEED [OPTION OF CARGO TEST]...");
        return ExitCode::FAILURE;
    };
    let test = |programs: &[Program]| {
        eprintln!("trying {} kernels, from {} bytes", programs.len(), programs[0].code().len());
        failures(programs, &arguments[1..])
    };
    let program = Program::new(seed);
    let Some(failure) = test(std::slice::from_ref(&program))[0] else {
        eprintln!("the kernel of seed {seed} does not fail");
        return ExitCode::FAILURE;
    };
    let fails_alike =
        |programs: &[Program]| test(programs).into_iter().map(|it| it == Some(failure)).collect();
    print!("{}", source_file([(format!("seed_{seed}"), shrink(program, fails_alike))]));
    ExitCode::SUCCESS
}

/// Builds and runs `programs`. Those that do not build are left out of a second attempt.
fn failures(programs: &[Program], options: &[String]) -> Vec<Option<Failure>> {
    let mut failures = vec![None; programs.len()];
    loop {
        let left = Vec::from_iter((0..programs.len()).filter(|&index| failures[index].is_none()));
        let file = tempfile::NamedTempFile::new().unwrap();
        let named = left.iter().map(|&index| (format!("trial_{index}"), programs[index].clone()));
        fs::write(&file, source_file(named)).unwrap();

        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["test", "--package", "kernite-random-tests", "--test", "random"]).args(options);
        cargo.args(["--", "--ignored", "--nocapture"]).env("KERNITE_RANDOM_FILE", file.path());
        let output = cargo.output().expect("cargo starts");
        let [said, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));

        let has_run = said.contains("kernels agree") || errors.contains("kernels failed");
        for &index in &left {
            let kernel = format!("kernel `trial_{index}`");
            if has_run && said.contains(&format!("{kernel} is wrong")) {
                failures[index] = Some(Failure::Wrong);
            } else if !has_run && errors.contains(&kernel) {
                failures[index] = Some(Failure::Refused);
            }
        }
        if has_run || failures.iter().all(Option::is_some) {
            return failures;
        }
        let is_explained = left.iter().any(|&index| failures[index].is_some());
        assert!(is_explained, "the test failed, and names no kernel:\n{said}{errors}");
    }
}
