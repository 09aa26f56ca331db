//! Keeps a block that is the target of a branch from leading straight to a merge.
//!
//! To structure control flow, LLVM 22 lifts a free instruction, such as an extension, out of such a
//! block as if it were the `else` of a plain `if`. In any other shape, lanes that came another way
//! get its value too: llvm/llvm-project#183792. Needless from LLVM 23.
//!
//! The back end itself moves instructions into these blocks, so it is the shape that must change.

use crate::llvm::{Block, Builder, Module, Value};

/// It must come after every pass but the back end's own, which alone leave the new blocks be.
pub fn separate(module: &Module) {
    let blocks = module.definitions().into_iter().flat_map(Value::blocks);
    let exposed: Vec<_> = blocks.filter(|&block| is_exposed(block)).collect();
    for tail in exposed {
        let jump = tail.terminator();
        let head = jump.split_before();
        // Neither half may be dropped as empty, nor the two be joined again.
        let effect = module.declare("llvm.sideeffect", module.context.void().function(&[]));
        for end in [head.terminator(), jump] {
            Builder::before(end).call(effect, &[]);
        }
        tail.take_address();
    }
}

fn is_exposed(block: Block) -> bool {
    let [merge] = block.successors()[..] else { return false };
    // It need have no phi yet, as the back end adds some.
    merge.predecessors().len() > 1
        && !block.predecessors().is_empty()
        && !is_arm_of_plain_if(block, merge)
}

/// Whether only `block` and, at most, one other lie between a two-way branch and `merge`.
fn is_arm_of_plain_if(block: Block, merge: Block) -> bool {
    let [fork] = block.predecessors()[..] else { return false };
    let arms = merge.predecessors();
    let is_arm =
        |arm: &Block| *arm == fork || arm.predecessors() == [fork] && arm.successors() == [merge];
    fork.terminator().condition().is_some() && arms.len() == 2 && arms.iter().all(is_arm)
}
