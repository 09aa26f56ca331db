//! Turns each panic into a call to the fault function with a site number.
//!
//! The message and the location stay on the host, so moving a line changes no image.

use std::collections::HashMap;

use kernite_abi::intrinsic;

use crate::analysis::panic_messages;
use crate::analysis::panics::{LOCATION_BYTES, is_panic, location};
use crate::llvm::{AttributeLoc, Builder, Module, Value};
use crate::support::names;
use crate::{Location, Site, kernel};

/// The places of one kernel that can fault.
#[derive(Default)]
pub struct Sites {
    list: Vec<Site>,
    numbers: HashMap<Site, usize>,
}

impl Sites {
    /// The number of a site, as the fault function takes it.
    pub fn number<'c>(
        &mut self,
        module: &Module<'c>,
        message: &str,
        location: Location,
    ) -> Value<'c> {
        let site = Site { message: message.into(), location };
        let number = self.numbers.entry(site).or_insert_with_key(|site| {
            self.list.push(site.clone());
            self.list.len() - 1
        });
        module.context.int(32).constant(*number)
    }

    pub fn into_list(self) -> Vec<Site> {
        self.list
    }
}

/// Has each `#[track_caller]` function that panics inlined, so that its location is a constant.
pub fn inline_location_carriers(module: &Module) {
    let mut pending: Vec<_> = module.functions().into_iter().filter(|&it| is_panic(it)).collect();
    let mut seen = std::collections::HashSet::new();
    while let Some(callee) = pending.pop() {
        for call in callee.call_sites() {
            let (caller, parameters) = (call.function(), call.function().parameters());
            if let Some(last) = parameters.len().checked_sub(1)
                && call.arguments().last() == Some(&parameters[last])
                && caller
                    .attribute(AttributeLoc::Param(last as u32), "dereferenceable")
                    .is_some_and(|it| it.get_enum_value() == LOCATION_BYTES as u64)
                && seen.insert(caller)
            {
                caller.force_inline();
                pending.push(caller);
            }
        }
    }
}

pub fn lower(module: &Module, sites: &mut Sites) {
    let fault = kernel::fault(module);
    for function in module.functions() {
        if !is_panic(function) && !["llvm.trap", "llvm.debugtrap"].contains(&&*function.name()) {
            continue;
        }
        let path = names::path(&function.name());
        for call in function.call_sites() {
            let message = panic_messages::describe(module, &path, &call.arguments());
            let site = sites.number(module, &message, location(module, call));
            Builder::before(call).call(fault, &[site]);
            call.erase();
        }
    }
}

/// Removes every fault of a kernel that has promised to have none, and with it each check.
pub fn drop_if_ruled_out(module: &Module) {
    let promises = module.calls_to(intrinsic::assume_no_panics);
    if !promises.is_empty() {
        promises.into_iter().chain(kernel::fault(module).call_sites()).for_each(Value::erase);
    }
}
