//! Answers a kernel's questions about its target, so that the branches on them can go.

use kernite_abi::intrinsic;

use crate::llvm::Module;
use crate::target::Target;

/// Returns whether the kernel asked any.
pub fn to_target(module: &Module, Target { vendor, processor }: Target) -> bool {
    let answers = [
        (intrinsic::target, vendor.code(processor) as usize),
        (intrinsic::warp_size, vendor.warp_size(processor)),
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
