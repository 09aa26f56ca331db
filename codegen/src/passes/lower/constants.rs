//! Points each `#[constant]` static at a variable that the host fills.
//!
//! The static's first bytes become that variable's address, so that reading a constant is right
//! even where LLVM cannot tell which one a reference names.

use std::mem::offset_of;

use kernite_abi::{CONSTANT_MARKER, ConstantHeader, IdBytes, intrinsic};

use super::shared_memory::{placeholder, placeholders};
use crate::kernel::Layout;
use crate::llvm::{BasicValue, Builder, Module, Value};

/// Opens the name of each variable, until they are numbered.
pub const PREFIX: &str = "kernite.constant.";

const POINTER_BYTES: usize = size_of::<usize>();

pub fn lower(module: &Module) {
    for header in module.variables() {
        let Some(contents) = module.marked(header, CONSTANT_MARKER) else { continue };
        let allocation = &contents.bytes[offset_of!(ConstantHeader, allocation)..];
        let value = placeholder(module, PREFIX, allocation, 1);
        value.as_global().set_constant(true);

        let opening = [value, module.byte_string(&CONSTANT_MARKER[POINTER_BYTES..])];
        let rest = header.initializer().into_iter().flat_map(Value::operands).skip(1);
        let pointing = module.packed_struct(opening.into_iter().chain(rest));
        header.replace(module.add_constant("constant", pointing, header.align(), 0));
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
