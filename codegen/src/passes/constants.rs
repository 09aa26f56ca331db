//! Points each `#[constant]` static at a variable that the host fills.
//!
//! The static's first bytes become that variable's address, so that reading a constant is right
//! even where LLVM cannot tell which one a reference names.

use std::mem::offset_of;

use kernite_abi::{CONSTANT_MARKER, ConstantHeader, IdBytes, intrinsic};

use super::shared_memory::{placeholder, placeholders};
use crate::kernel::Layout;
use crate::llvm::{Builder, Linkage, Module};

/// Opens the name of each variable, until they are numbered.
pub const PREFIX: &str = "kernite.constant.";

const POINTER_BYTES: usize = size_of::<usize>();

pub fn lower(module: &Module) {
    let context = module.context;
    for header in module.variables() {
        let first = header
            .initializer()
            .filter(|value| value.ty().is_struct() && value.operand_count() > 0);
        let Some(fields) = first.map(|value| value.operands().collect::<Vec<_>>()) else {
            continue;
        };
        let Some(marker) = fields[0].as_bytes().filter(|bytes| *bytes == CONSTANT_MARKER) else {
            continue;
        };
        let contents = module.contents(header).expect("a constant's static is immutable");
        let value =
            placeholder(module, PREFIX, &contents.bytes[offset_of!(ConstantHeader, allocation)..]);
        value.set_immutable();

        let opening = [value, context.byte_string(&marker[POINTER_BYTES..])];
        let pointing = context.packed_struct(&[&opening, &fields[1..]].concat());
        let replacement = module.add_variable("constant", pointing.ty(), header.align(), 0);
        replacement.set_initializer(Some(pointing));
        replacement.set_immutable();
        replacement.set_linkage(Linkage::Internal);
        header.replace(replacement);
    }
    for call in module.calls_to(intrinsic::constant) {
        call.replace(Builder::before(call).load(call.ty(), call.operand(0), POINTER_BYTES));
    }
}

/// Names the variables that are still used `prefix` and their order, and describes them.
pub fn number(module: &Module, prefix: &str) -> (Vec<IdBytes>, Vec<Layout>) {
    let variables = placeholders(module, PREFIX).into_iter().enumerate();
    let described = variables.map(|(index, (variable, id))| {
        variable.set_name(&format!("{prefix}{index}"));
        (id, Layout { size: module.size_of(variable.value_type()), align: variable.align() })
    });
    described.unzip()
}
