//! Has a `match` that names every variant take its last one without a test.
//!
//! The back end would test that too, and end the thread otherwise, which also hides where lanes meet again.

use crate::llvm::{Builder, Module, Opcode};

pub fn make_default(module: &Module) {
    for switch in module.instructions().into_iter().filter(|it| it.opcode() == Opcode::Switch) {
        let ways = switch.block().successors();
        if let [otherwise, others @ .., last] = &ways[..]
            && otherwise.instructions()[0].opcode() == Opcode::Unreachable
            && !others.contains(otherwise)
        {
            let cases = switch.cases().into_iter().map(|it| it.as_int());
            if let Some(cases) = cases.collect::<Option<Vec<_>>>() {
                let cases = Vec::from_iter(cases.into_iter().zip(others.iter().copied()));
                Builder::before(switch).switch(switch.operand(0), &cases, *last);
                switch.erase();
            }
        }
    }
}
