//! Makes an atomic operation a plain one where its pointer turns out to be into local memory.
//!
//! GPUs have no atomics there, and only one thread can see it. Without this the driver refuses the
//! image or, if the pointer is generic, the kernel crashes.

use super::generic_pointers;
use crate::analysis::origins::{self, LOCAL};
use crate::kernel;
use crate::llvm::{Builder, Linkage, Module, Opcode, Value};
use crate::support::failure::Result;

/// `is_local` is the back end's intrinsic that tests a generic pointer.
pub fn make_plain(module: &Module, is_local: &str) -> Result<()> {
    let (context, fault) = (module.context, kernel::fault(module));
    // The fault function touches only the mailbox.
    let functions = module.definitions().into_iter().filter(|&function| function != fault);
    let instructions: Vec<_> = functions.flat_map(Value::instructions).collect();
    if instructions.iter().all(|instruction| instruction.opcode() != Opcode::Alloca) {
        return Ok(());
    }
    for atomic in
        instructions.into_iter().filter(|it| it.is_atomic() && it.opcode() != Opcode::Fence)
    {
        let index = atomic.pointer_index();
        let spaces = origins::spaces(atomic.operand(index));
        if spaces.contains(&LOCAL) || spaces.contains(&0) {
            let test = module.declare(is_local, context.int(1).function(&[context.pointer()]));
            let plain =
                outline(module, atomic, |builder, operands| operation(builder, atomic, operands));
            module.run_on(plain, "lower-atomic")?;
            let either = outline(module, atomic, |builder, operands| {
                let function = builder.call(test, &[operands[index]]).function();
                let (local, elsewhere) = (function.add_block(), function.add_block());
                builder.branch(function.first_instruction(), local, elsewhere);
                let builder = Builder::at_end(local);
                builder.ret(Some(builder.call(plain, operands)));

                // This path may outlive the proof that it is dead, and must still assemble.
                let (builder, mut operands) = (Builder::at_end(elsewhere), operands.to_vec());
                operands[index] = generic_pointers::opaque(module, &builder, operands[index]);
                operation(&builder, atomic, &operands);
            });
            atomic
                .replace(Builder::before(atomic).call(either, &Vec::from_iter(atomic.operands())));
        }
    }
    Ok(())
}

/// A function from the operands of `atomic` to its result, which is inlined. `fill` writes the body.
fn outline<'c>(
    module: &Module<'c>,
    atomic: Value<'c>,
    fill: impl FnOnce(&Builder<'c>, &[Value<'c>]),
) -> Value<'c> {
    let types = Vec::from_iter(atomic.operands().map(Value::ty));
    let function = module.add_function("kernite_atomic", atomic.ty().function(&types));
    function.set_linkage(Linkage::Internal);
    function.force_inline();
    fill(&Builder::at_end(function.add_block()), &function.parameters());
    function
}

/// Returns the result of `atomic` on other `operands`.
fn operation<'c>(builder: &Builder<'c>, atomic: Value<'c>, operands: &[Value<'c>]) {
    let copy = builder.add_copy(atomic, operands);
    copy.as_instruction().set_debug_location(None);
    builder.ret(Some(copy));
}
