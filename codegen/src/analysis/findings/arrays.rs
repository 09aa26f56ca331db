//! Finds the variables that LLVM could not keep in registers, and the uses that prevent it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Array, label};
use crate::kernel::Place;
use crate::llvm::{Module, Opcode, Value};

/// What keeps a variable in memory. The first that applies is reported.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    Index,
    Call(String),
    Walk,
    Choice,
    Address,
    /// Long copies and fills become loops too, whose indices have no place.
    Piecewise,
}

pub fn in_function<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    shared: &HashMap<Value<'c>, usize>,
) -> Vec<Array> {
    let variables = function.instructions().into_iter().filter(|it| it.opcode() == Opcode::Alloca);
    let describe = |variable: Value<'c>| {
        let moved = shared.get(&variable).copied().unwrap_or(0);
        let obstacles = obstacles(variable);
        let first = obstacles.first().map(|(obstacle, _)| obstacle);
        let causes = obstacles.iter().filter(|it| Some(&it.0) == first).filter_map(|it| it.1);
        Array {
            place: Place::number(variable),
            bytes: [module.size_of(variable.allocated_type()) - moved, moved],
            reason: explain(first),
            causes: causes.collect(),
        }
    };
    variables.map(describe).collect()
}

fn explain(obstacle: Option<&Obstacle>) -> String {
    let text = match obstacle {
        Some(Obstacle::Index) => "an index is not a constant",
        Some(Obstacle::Call(name)) => &format!("it is passed to `{name}`, which is not inlined"),
        Some(Obstacle::Walk) => "a loop that is not unrolled steps through it",
        Some(Obstacle::Choice) => "a reference into it is chosen at run time",
        Some(Obstacle::Address) => "its address is stored or compared",
        Some(Obstacle::Piecewise) => "it is indexed, copied or filled at run time",
        None => "LLVM could not split it into its elements",
    };
    text.into()
}

/// Each comes with its place, if it has one.
fn obstacles(variable: Value) -> BTreeSet<(Obstacle, Option<u32>)> {
    let (mut found, mut seen, mut pending) = (BTreeSet::new(), HashSet::new(), vec![variable]);
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            found.extend(obstacle(user, pointer).map(|obstacle| (obstacle, Place::number(user))));
            use Opcode::{AddrSpaceCast, GetElementPtr, Phi, Select};
            if matches!(user.opcode(), AddrSpaceCast | GetElementPtr | Phi | Select)
                && seen.insert(user)
            {
                pending.push(user);
            }
        }
    }
    found
}

fn obstacle<'c>(user: Value<'c>, pointer: Value<'c>) -> Option<Obstacle> {
    match user.opcode() {
        Opcode::GetElementPtr if user.operands().skip(1).any(|index| !index.is_constant()) => {
            Some(Place::number(user).map_or(Obstacle::Piecewise, |_| Obstacle::Index))
        }
        Opcode::GetElementPtr => {
            let is_step =
                pointer.opcode() == Opcode::Phi && pointer.operands().any(|it| it == user);
            is_step.then_some(Obstacle::Walk)
        }
        Opcode::Phi | Opcode::Select => Some(Obstacle::Choice),
        Opcode::Call if user.is_call_to("llvm.mem") => {
            (!user.operand(2).is_constant()).then_some(Obstacle::Piecewise)
        }
        Opcode::Call if user.is_call_to("llvm.lifetime.") => None,
        Opcode::Call if user.callee().is_function() && !user.callee().is_declaration() => {
            Some(Obstacle::Call(label(user.callee())))
        }
        Opcode::Store if user.operand(0) != pointer => None,
        Opcode::Load | Opcode::AddrSpaceCast => None,
        _ => Some(Obstacle::Address),
    }
}
