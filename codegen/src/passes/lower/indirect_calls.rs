//! Turns each call through a pointer into a switch over the functions that it could name.
//!
//! A function's address becomes a small number. The call graph is then complete, so recursion and
//! barriers can be found, and what is in a vtable but is never called can go.

use std::collections::HashMap;

use super::panics::Sites;
use crate::analysis::panics::user_line;
use crate::kernel;
use crate::llvm::{Builder, Linkage, Module, Opcode, Type, Value, made};
use crate::passes::import::vtables::Demand;

/// Returns whether there was such a call.
pub fn resolve(module: &Module, sites: &mut Sites) -> bool {
    let mut functions = module.functions();
    functions.retain(|function| function.is_address_taken());
    let mut calls: Vec<_> = module.definitions().into_iter().flat_map(Value::calls).collect();
    calls.retain(|call| call.is_indirect_call());

    let mut dispatchers = HashMap::new();
    for &call in &calls {
        let demand = Demand::of(call);
        let dispatcher = *dispatchers.entry(demand).or_insert_with(|| {
            let candidates = functions.iter().copied().enumerate();
            let candidates = candidates.filter(|&(_, function)| demand.is_met_by(function));
            dispatcher(module, demand.signature, candidates)
        });
        let location = user_line(call);
        let site = sites.number(
            module,
            "called a pointer that is not to a function of its type",
            location,
        );
        let arguments = [call.arguments(), vec![call.callee(), site]].concat();
        call.replace(Builder::before(call).call(dispatcher, &arguments));
    }

    for (index, function) in functions.into_iter().enumerate() {
        let direct = function.call_sites();
        function.replace_uses(module.context.int(64).constant(address(index)).to_generic_pointer());
        direct.into_iter().for_each(|call| call.set_callee(function));
    }
    !calls.is_empty()
}

/// No function is at null.
fn address(index: usize) -> usize {
    index + 1
}

/// A function that takes the arguments, the pointer, and the site at which a bad pointer faults.
fn dispatcher<'c>(
    module: &Module<'c>,
    signature: Type<'c>,
    candidates: impl Iterator<Item = (usize, Value<'c>)>,
) -> Value<'c> {
    let context = module.context;
    let parameters = [signature.parameters(), vec![context.pointer(), context.int(32)]].concat();
    let dispatcher = module.add_function("dispatch", signature.result().function(&parameters));
    dispatcher.set_linkage(Linkage::Internal);
    dispatcher.set_text_attribute("no-builtins", "");
    let mut arguments = dispatcher.parameters();
    let [pointer, site] = arguments.split_off(parameters.len() - 2)[..] else { unreachable!() };

    let (start, invalid) = (dispatcher.add_block(), dispatcher.add_block());
    let cases = candidates.map(|(index, function)| {
        let block = dispatcher.add_block();
        let builder = Builder::at_end(block);
        builder.ret(Some(builder.call(function, &arguments)));
        (address(index), block)
    });
    let builder = Builder::at_end(start);
    let address = builder.cast(Opcode::PtrToInt, pointer, context.int(64));
    builder.switch(address, &Vec::from_iter(cases), invalid);

    let builder = Builder::at_end(invalid);
    builder.call(kernel::fault(module), &[site]);
    made(builder.build_unreachable());
    dispatcher
}
