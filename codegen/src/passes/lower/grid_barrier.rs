//! Makes the grid's barrier of the block's, and of one atomic word beside the mailbox.
//!
//! No hardware counts the threads that have ended, as it does for a block's barrier. So a kernel
//! that has this one also reports each return and each fault, or the other threads would wait for ever.

use kernite_abi::{GRID_BARRIER_OFFSET, intrinsic};

use super::{atomics, indices, shared_memory};
use crate::kernel;
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::support::failure::Result;
use crate::transforms::libraries::inline_from;

/// Returns whether the kernel has one.
pub fn lower<'c>(module: &Module<'c>, block: Option<[usize; 3]>) -> Result<bool> {
    if module.calls_to(intrinsic::grid_barrier).is_empty() {
        return Ok(false);
    }
    let call_before = |at: Value<'c>, name| {
        Builder::before(at).call(module.declare(name, module.context.void().function(&[])), &[]);
    };
    let entry = kernel::entry(module);
    call_before(entry.first_instruction().skip_allocas(), "kernite.enter_grid");
    for end in entry.instructions().into_iter().filter(|it| it.opcode() == Opcode::Return) {
        call_before(end, "kernite.leave_grid");
    }
    for end in kernel::fault(module).calls().into_iter().filter(|it| it.is_call_to(intrinsic::exit))
    {
        call_before(end, "kernite.fail_grid");
    }

    let library = include_str!("grid_barrier.ll")
        .replace("OFFSET", &GRID_BARRIER_OFFSET.to_string())
        .replace("BLOCK", atomics::BLOCK)
        .replace("SHARED", &format!("{}{}", shared_memory::STATIC_PREFIX, u128::MAX));
    inline_from(module, &library)?;
    indices::bound(module, block);
    module.run("always-inline,globaldce").map(|()| true)
}
