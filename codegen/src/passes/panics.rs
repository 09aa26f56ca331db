//! Turns each panic into a call to the fault function with a site number.
//!
//! The message and the location stay on the host, so moving a line changes no image.

use std::collections::HashMap;

use kernite_abi::intrinsic;

use super::panic_messages;
use crate::llvm::{AttributeLoc, BasicValue, Builder, Module, Value};
use crate::{Location, Site, kernel, names};

const PANIC_ATTRIBUTE: &str = "kernite-panic";

/// The size of `core::panic::Location`: a file's pointer and length, a line and a column.
pub const LOCATION_BYTES: usize = 24;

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

/// Whether `function` is one of the standard library's ways to panic or abort.
pub fn is_standard_panic(function: Value, path: &str) -> bool {
    if !function.has_attribute("noreturn") || !names::is_in(path, names::STANDARD) {
        return false;
    }
    let within = |modules: &[&str]| modules.iter().any(|module| path.starts_with(module));
    // Other generic functions never return when the user's closure does not.
    within(&["core::panicking::", "std::panicking::", "std::rt::", "std::process::abort"])
        || !within(&["std::process::"])
            && (function.is_declaration() || function.has_attribute("cold"))
}

/// Leaves a declaration of the panic `function`.
pub fn drop_body<'c>(module: &Module<'c>, function: Value<'c>) {
    let name = function.name();
    let declaration = module.add_function("", function.value_type());
    function.replace(declaration);
    declaration.set_name(&name);
    // Merged calls would not have one location.
    declaration.add_attributes(AttributeLoc::Function, &["noreturn", "cold", "nomerge"]);
    declaration.set_text_attribute(PANIC_ATTRIBUTE, "");
}

pub fn is_panic(function: Value) -> bool {
    function.has_attribute(PANIC_ATTRIBUTE)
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

/// Where the host would say that `call` panicked or, if that is in `std`, the user's line.
fn location<'c>(module: &Module<'c>, call: Value<'c>) -> Location {
    let given = call.arguments().last().and_then(|&last| read_location(module, last));
    user_location(given.into_iter().chain(call.frames().into_iter().map(|frame| frame.location)))
}

/// The first of `locations` that is outside the standard library, or else the first.
pub fn user_location(locations: impl IntoIterator<Item = Location>) -> Location {
    let locations = locations.into_iter().filter(|location| location.line > 0);
    locations.min_by_key(|location| names::is_standard_file(&location.file)).unwrap_or_default()
}

fn read_location<'c>(module: &Module<'c>, pointer: Value<'c>) -> Option<Location> {
    let record = module.contents(pointer).filter(|record| record.bytes.len() == LOCATION_BYTES)?;
    Some(Location {
        file: record.text(module, 0)?,
        line: u32::from_ne_bytes(record.array(16)),
        column: u32::from_ne_bytes(record.array(20)),
    })
}
