//! Numbers local variables and the indices into memory, and notes their lines and those of faults.
//!
//! The lines stay on the host, so moving one changes no image. A number is in its instruction's name,
//! which LLVM hands on to copies and parts, and which changes no code.

use std::collections::HashSet;

use crate::analysis::lines::user_lines;
use crate::analysis::sites;
use crate::kernel::{self, Place};
use crate::llvm::{BasicValue, Frame, Module, Opcode, Value};
use crate::{Location, Site};

/// Runs while there are names and debug info.
pub fn number(module: &Module) -> Vec<Place> {
    let (mut places, mut seen) = (Vec::new(), HashSet::new());
    let mut add = |instruction: Value, variable, lines| {
        instruction.set_name(&Place::name(places.len()));
        places.push(Place { variable, lines });
    };
    for instruction in module.instructions() {
        // A variable has no line of its own, and its life starts at its `let`.
        for variable in instruction.operands().filter(|it| it.opcode() == Opcode::Alloca) {
            if seen.insert(variable) {
                let is_users = instruction.frames().first().is_some_and(Frame::is_users);
                add(variable, written_name(variable).filter(|_| is_users), user_lines(instruction));
            }
        }
        if instruction.opcode() == Opcode::GetElementPtr && moves_at_run_time(instruction) {
            add(instruction, None, user_lines(instruction));
        }
    }
    places
}

/// The user's lines for each of `sites`, whose own may be inside a library.
pub fn of_sites(module: &Module, sites: &[Site]) -> Vec<Vec<Location>> {
    let mut lines = vec![Vec::new(); sites.len()];
    for call in kernel::fault(module).call_sites() {
        let own = user_lines(call);
        for site in sites::possible(call.operand(0)) {
            lines[site as usize].extend(own.clone());
        }
    }
    for (lines, Site { location, .. }) in lines.iter_mut().zip(sites) {
        lines.sort();
        lines.dedup();
        // Where a panic names one of those files, the two reports agree.
        if lines.is_empty() || lines.iter().any(|line| line.file == location.file) {
            *lines = vec![location.clone()];
        }
    }
    lines
}

/// rustc numbers temporaries, and LLVM adds suffixes after a dot.
fn written_name(variable: Value) -> Option<String> {
    let name = variable.name().split('.').next()?.to_owned();
    name.trim_start_matches('_').starts_with(char::is_alphabetic).then_some(name)
}

fn moves_at_run_time(address: Value) -> bool {
    address.operand(0).opcode() == Opcode::Phi
        || address.operands().skip(1).any(|index| !index.is_constant())
}
