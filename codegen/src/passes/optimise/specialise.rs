//! Answers a kernel's questions about its target, so that the branches on them can go.

use kernite_abi::intrinsic;

use crate::llvm::{Context, Module};
use crate::support::failure::Result;
use crate::target::Target;

/// Returns whether the kernel asked any.
pub fn to_target(module: &Module, Target { isa, processor, .. }: Target) -> bool {
    let answers = [
        (intrinsic::target, isa.code(processor) as usize),
        (intrinsic::warp_size, isa.warp_size(processor)),
    ];
    let mut asked = false;
    for (question, answer) in answers {
        for call in module.calls_to(question) {
            call.replace(call.ty().constant(answer));
            asked = true;
        }
    }
    asked
}

/// What `target` keeps of a kernel's `bitcode`, found with far less work than an image takes.
pub fn preview<'c>(context: &'c Context, bitcode: &[u8], target: Target) -> Result<Module<'c>> {
    let module = context.parse_bitcode(bitcode)?;
    to_target(&module, target);
    module.run("ipsccp,function(instsimplify,simplifycfg,adce),globaldce")?;
    Ok(module)
}
