//! Prints a small kernel that fails as that of a seed does: `shrink SEED [OPTION OF CARGO TEST]…`.
//!
//! It runs the random test with the driver that its own environment gives. A build is slow, so each
//! tries many smaller kernels.

use std::collections::HashSet;
use std::process::{Command, ExitCode};
use std::{env, fs};

use kernite_random_generator::{Edit, Program, source_file};

const EDITS_IN_A_BUILD: usize = 24;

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
    let test = |programs: &[Program]| failures(programs, &arguments[1..]);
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

fn shrink(mut program: Program, fail: impl Fn(&[Program]) -> Vec<bool>) -> Program {
    let size = |program: &Program| program.code().len();
    // Edits that lost the failure, and edits that kept it but are not made yet.
    let (mut spoiling, mut harmless) = (HashSet::<Edit>::new(), Vec::<Edit>::new());
    loop {
        let (current, mut seen) = (size(&program), HashSet::new());
        eprintln!("{current} bytes");
        let mut singles = Vec::from_iter(program.edits().into_iter().map(|edit| vec![edit]));
        singles.retain(|edits| !spoiling.contains(&edits[0]));
        singles.sort_by_cached_key(|edits| size(&program.with(edits)));
        let mut is_new = |edits: &Vec<Edit>| {
            let code = program.with(edits).code();
            code.len() < current && seen.insert(code)
        };
        let mut trials =
            Vec::from_iter(singles.into_iter().filter(&mut is_new).take(EDITS_IN_A_BUILD));
        trials.extend((2..=harmless.len()).map(|count| harmless[..count].to_vec()).filter(is_new));
        if trials.is_empty() {
            return program;
        }

        let candidates = Vec::from_iter(trials.iter().map(|edits| program.with(edits)));
        harmless.clear();
        for ((edits, fails), candidate) in trials.iter().zip(fail(&candidates)).zip(candidates) {
            match &edits[..] {
                [edit] if fails => harmless.push(edit.clone()),
                [edit] => drop(spoiling.insert(edit.clone())),
                _ => {}
            }
            if fails && size(&candidate) < size(&program) {
                program = candidate;
            }
        }
    }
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
