//! Searches for a small kernel that still fails. A build is slow, so each tries many.

use std::collections::HashSet;

use crate::Program;
use crate::tree::Edit;

const EDITS_IN_A_BUILD: usize = 24;

/// Makes `program` smaller for as long as `fail`, which judges each of a batch, says that it fails.
pub fn shrink(mut program: Program, fail: impl Fn(&[Program]) -> Vec<bool>) -> Program {
    let size = |program: &Program| program.code().len();
    // Edits that lost the failure, and edits that kept it but are not made yet.
    let (mut spoiling, mut harmless) = (HashSet::<Edit>::new(), Vec::<Edit>::new());
    loop {
        let (current, mut seen) = (size(&program), HashSet::new());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn little_is_left_but_the_cause() {
        let fails = |program: &Program| program.code().contains("swap_bytes");
        let is_large = |program: &Program| program.code().len() > 1500;
        let mut programs = (0..5000).map(Program::new);
        let large = programs.find(|it| fails(it) && is_large(it)).unwrap();
        let small = shrink(large, |programs| programs.iter().map(fails).collect());
        assert!(fails(&small) && small.code().len() < 400, "{}", small.code());
    }
}
