//! Removes what only the host's back end and unwinder understand.
//!
//! Also gives Kernite's intrinsics their own names, and drops the bodies that those and the
//! standard library's panics have on the host, which would reach most of `std`.

use kernite_abi::{INTRINSIC_MARKER, intrinsic};

use super::{debug_checks, host_assembly, known_functions, panic_bodies, vtables};
use crate::analysis::panics;
use crate::llvm::{AttributeLoc, Builder, Module, Opcode, Type, Value};
use crate::support::names;

/// Keeps LLVM from inventing calls to the C library, and marks a function as done.
const NO_BUILTINS: &str = "no-builtins";

const C_CONVENTION: u32 = 0;

const HOST_ATTRIBUTES: &[&str] = &[
    "target-cpu",
    "tune-cpu",
    "target-features",
    "probe-stack",
    "frame-pointer",
    "uwtable",
    "nonlazybind",
    "optsize",
    "minsize",
    // These may have been inferred for a body that is replaced.
    "memory",
    "willreturn",
    // With these LLVM may remove an allocation, and a kernel would compile only by luck.
    "allockind",
    "alloc-family",
    "alloc-variant-zeroed",
];

pub fn remove_assembly_and_aliases(module: &Module) {
    module.set_inline_assembly("");
    for alias in module.aliases() {
        alias.replace_uses(alias.operand(0));
    }
}

/// Leaves declarations in place of the new functions that a GPU does in its own way.
pub fn remove_bodies(module: &Module) {
    for function in module.functions().into_iter().filter(|it| !it.has_attribute(NO_BUILTINS)) {
        let path = names::path(&function.name());
        debug_checks::remove(function, &path);
        if let [.., name, marker] = &names::segments(&path)[..]
            && marker == INTRINSIC_MARKER
        {
            let name = format!("{}{name}", intrinsic::PREFIX);
            function.replace(module.declare(&name, function.value_type()));
        } else if panics::is_standard_panic(function, &path) {
            panic_bodies::remove(module, function);
        } else {
            known_functions::declare(module, function, &path);
        }
    }
}

pub fn clean_new_functions(module: &Module) {
    for function in module.functions() {
        if !function.has_attribute(NO_BUILTINS) && !function.name().starts_with("llvm.") {
            clean(module, function);
        }
    }
}

/// Keeps a later import from taking the attributes of one of our own declarations for the host's.
pub fn mark_clean(function: Value) {
    function.set_text_attribute(NO_BUILTINS, "");
}

fn clean<'c>(module: &Module<'c>, function: Value<'c>) {
    function.remove_attributes(AttributeLoc::Function, HOST_ATTRIBUTES);
    function.add_attributes(AttributeLoc::Function, &["nounwind"]);
    mark_clean(function);
    function.as_function().set_call_conventions(C_CONVENTION);
    function.remove_personality();
    if function.is_declaration() {
        return;
    }
    for instruction in function.instructions() {
        match instruction.opcode() {
            Opcode::Call if instruction.callee().is_assembly() => {
                host_assembly::replace(module, instruction);
            }
            Opcode::CallBr => host_assembly::refuse(module, instruction),
            Opcode::Call => clean_call(instruction),
            _ => {}
        }
    }
    copy_by_value_parameters(module, function);
}

fn clean_call(call: Value) {
    call.as_call().set_call_convention(C_CONVENTION);
    call.remove_attributes(AttributeLoc::Function, &["noinline"]);
    for index in 0..call.operand_count() - 1 {
        call.remove_attributes(AttributeLoc::Param(index as u32), &["byval", "sret"]);
    }
    if call.is_indirect_call() {
        vtables::note_vtable_slot(call);
    }
}

/// Makes the copy that the C convention's `byval` implies, which each back end does its own way.
fn copy_by_value_parameters<'c>(module: &Module<'c>, function: Value<'c>) {
    for (index, parameter) in function.parameters().into_iter().enumerate() {
        let place = AttributeLoc::Param(index as u32);
        if let Some(by_value) = function.attribute(place, "byval") {
            let ty = Type::new(by_value.get_type_value());
            let align =
                function.attribute(place, "align").map_or(1, |it| it.get_enum_value() as usize);
            let builder = Builder::before(function.first_instruction());
            let copy = builder.alloca(ty, align);
            parameter.replace_uses(copy);
            let size = module.context.int(64).constant(module.size_of(ty));
            Builder::before(copy.skip_allocas()).copy(copy, parameter, size, 1);
            function.remove_attributes(place, &["noalias", "readnone", "writeonly"]);
        }
        function.remove_attributes(place, &["byval", "sret"]);
    }
}
