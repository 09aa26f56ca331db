//! Moves local variables to the private address space, the only one where AMDGPU has a stack.

use crate::analysis::origins::LOCAL;
use crate::llvm::{BasicValue, Builder, Module, Opcode};

pub fn make_private(module: &Module) {
    let context = module.context;
    let variables: Vec<_> =
        module.instructions().into_iter().filter(|it| it.opcode() == Opcode::Alloca).collect();
    for old in variables {
        let new = Builder::before(old).alloca(old.allocated_type(), old.align());
        new.set_name(&old.name());
        // A lifetime marker must name the variable itself.
        for call in old.users().into_iter().filter(|user| user.is_call()) {
            if let ["llvm", "lifetime", edge, "p0"] =
                Vec::from_iter(call.callee().name().split('.'))[..]
            {
                let signature = context.void().function(&[new.ty()]);
                let marker = module.declare(&format!("llvm.lifetime.{edge}.p{LOCAL}"), signature);
                call.replace(Builder::before(call).call(marker, &[new]));
            }
        }
        old.replace(Builder::before(old).cast(Opcode::AddrSpaceCast, new, context.pointer()));
    }
}
