//! Passes null for the caller's location, which only the CPU reads and would tie an image to the line.

use kernite_abi::intrinsic;

use crate::llvm::{Builder, Module};

pub fn drop(module: &Module) {
    for call in intrinsic::LOCATED.iter().flat_map(|name| module.calls_to(name)) {
        let mut arguments = call.arguments();
        let caller = arguments.last_mut().expect("it takes a caller");
        *caller = caller.ty().zero();
        // A new call, as the old one promises that the pointer is valid.
        call.replace(Builder::before(call).call(call.callee(), &arguments));
    }
}
