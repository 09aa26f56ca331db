//! Hands what a launch knows down to the functions that ask for it, as parameters.
//!
//! A GPU has no thread-local variables. The entry function is left with the packed arguments, the
//! buffers, the mailbox, the kernel's tag, the bytes of dynamic shared memory and the grid's threads.

use std::collections::HashMap;

use kernite_abi::intrinsic;

use crate::analysis::references::callers;
use crate::kernel;
use crate::llvm::{Builder, Module, Value};
use crate::transforms::signature;

const GETTERS: [&str; 5] = [
    intrinsic::mailbox,
    intrinsic::kernel_tag,
    intrinsic::dynamic_shared_bytes,
    intrinsic::grid_threads,
    "kernite.stack_base",
];

pub fn pass_as_parameters(module: &Module) {
    let context = module.context;
    let (word, long) = (context.int(32), context.int(64));
    let types = [context.pointer(), word, word, long, long];
    let entry = kernel::entry(module);

    let mut needy = callers(GETTERS.into_iter().filter_map(|name| module.function(name)));
    needy.retain(|&function| function != entry);
    let mut values: HashMap<Value, Vec<Value>> = HashMap::new();
    let mut replacements = Vec::new();
    for old in needy.into_iter().chain([entry]) {
        let (own, extra) =
            (old.parameters().len(), if old == entry { &types[..4] } else { &types });
        let new = signature::extend(module, old, extra);
        let given = new.parameters().into_iter().skip(own).chain([long.zero()]);
        values.insert(new, given.take(types.len()).collect());
        replacements.push((old, new));
    }

    for (old, new) in replacements {
        for call in old.call_sites() {
            let arguments = [&call.arguments()[..], &values[&call.function()]].concat();
            call.replace(Builder::before(call).call(new, &arguments));
        }
        old.erase();
    }
    for (index, name) in GETTERS.into_iter().enumerate() {
        for call in module.calls_to(name) {
            call.replace(values[&call.function()][index]);
        }
    }
}
