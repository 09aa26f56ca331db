//! Removes the checks that every thread of a block passes, by trying each.
//!
//! An index into shared memory, such as `2 * rank - rank % stride`, is often beyond any range analysis.

use std::collections::HashMap;
use std::rc::Rc;

use kernite_abi::intrinsic;

use crate::analysis::arithmetic::evaluate;
use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::kernel;
use crate::llvm::{Module, Opcode, Value};
use crate::transforms::checks::Check;

/// Past this a value is not followed, which bounds the stack.
const MAX_DEPTH: usize = 64;

/// A value in each thread of a block, where that is known.
type Values = Option<Rc<[Option<u64>]>>;

/// `block` is the only one that the kernel accepts, if there is one.
pub fn remove(module: &Module, block: Option<[usize; 3]>) {
    let Some(block) = block else { return };
    let mut threads = Threads { block, known: HashMap::new() };
    for function in module.definitions() {
        let (flow, mut dominators) = (Flow::new(function), None);
        for check in flow.order.iter().filter_map(|&it| Check::ending(it, kernel::fault(module))) {
            let Some(results) = threads.values(check.condition(), MAX_DEPTH) else { continue };
            let dominators = dominators.get_or_insert_with(|| Dominators::new(&flow));
            let mut failing = Vec::from_iter(
                (0..results.len()).filter(|&rank| results[rank] != Some(check.passes_when.into())),
            );
            for (guard, truth) in if failing.is_empty() {
                Vec::new()
            } else {
                dominators.conditions(check.branch.block())
            } {
                if let Some(guard) = threads.values(guard, MAX_DEPTH) {
                    failing.retain(|&rank| guard[rank] != Some((!truth).into()));
                }
            }
            if failing.is_empty() {
                check.disarm();
            }
        }
    }
}

struct Threads<'c> {
    block: [usize; 3],
    known: HashMap<Value<'c>, Values>,
}

impl<'c> Threads<'c> {
    fn values(&mut self, value: Value<'c>, depth: usize) -> Values {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let is_followed = depth > 0 && value.is_instruction() && value.ty().is_int_type();
        let own = is_followed.then(|| self.compute(value, depth)).flatten();
        self.known.insert(value, own.clone());
        own
    }

    fn compute(&mut self, value: Value<'c>, depth: usize) -> Values {
        let [x, y, z] = self.block;
        let axes = [
            (intrinsic::thread_index_x, 1, x),
            (intrinsic::thread_index_y, x, y),
            (intrinsic::thread_index_z, x * y, z),
        ];
        if let Some((_, stride, side)) = axes.into_iter().find(|it| value.is_call_to(it.0)) {
            return Some((0..x * y * z).map(|rank| Some((rank / stride % side) as u64)).collect());
        }
        if matches!(value.opcode(), Opcode::Phi | Opcode::Load) {
            return None;
        }
        let operands = value.operands().filter_map(|it| Some((it, self.values(it, depth - 1)?)));
        let operands = Some(Vec::from_iter(operands)).filter(|it| !it.is_empty())?;
        let in_thread = |rank: usize| {
            evaluate(value, |operand| operands.iter().find(|it| it.0 == operand)?.1[rank])
        };
        Some(Rc::from_iter((0..x * y * z).map(in_thread)))
            .filter(|it| it.iter().any(Option::is_some))
    }
}
