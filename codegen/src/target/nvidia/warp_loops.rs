//! Unrolls a short loop that shuffles or votes, as nvcc does.
//!
//! LLVM will not, in case the lanes of a warp reach different copies. NVIDIA's instructions name
//! their lanes, and so wait for each other at any copy.

use crate::analysis::flow::Flow;
use crate::llvm::{AttributeLoc, Block, Machine, Module, Value};
use crate::support::failure::Result;

const COPIES: usize = 4;
const LARGEST_BODY: usize = 40;

pub fn unroll(module: &Module, machine: &Machine) -> Result<()> {
    let is_of_warp = |call: &Value| {
        ["shfl.sync.", "redux.sync.", "vote."]
            .iter()
            .any(|it| call.is_call_to(&format!("llvm.nvvm.{it}")))
    };
    let mut marked = Vec::new();
    for block in module.definitions().into_iter().flat_map(|it| Flow::new(it).order) {
        let (instructions, branch) = (block.instructions(), Block::terminator(block));
        let meetings = Vec::from_iter(
            instructions.iter().copied().filter(|it| it.is_call() && it.is_convergent()),
        );
        if block.successors().contains(&block)
            && instructions.len() <= LARGEST_BODY
            && !meetings.is_empty()
            && meetings.iter().all(is_of_warp)
            && !branch.limits_unrolling()
        {
            let copies = module.context.int(32).constant(COPIES);
            Value::describe_loop(&[branch], "llvm.loop.unroll.count", Some(copies));
            marked.extend(meetings.into_iter().flat_map(|call| [call, call.callee()]));
        }
    }
    if marked.is_empty() {
        return Ok(());
    }
    marked.iter().for_each(|it| it.remove_attributes(AttributeLoc::Function, &["convergent"]));
    marked.retain(|it| it.is_function());
    module.run_for(machine, "function(loop-unroll<O1;no-partial;no-runtime;no-peeling>)")?;
    marked.iter().for_each(|it| it.add_attributes(AttributeLoc::Function, &["convergent"]));
    Ok(())
}
