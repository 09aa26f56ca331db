//! Spells out in bytes whatever depends on where the host puts an `i128` in a struct.
//!
//! AMDGPU aligns it to 8 bytes and the host to 16, so offsets would change with the data layout.

use crate::llvm::{Builder, Module, Opcode, Type, Value};

pub fn freeze(module: &Module) {
    for instruction in module.instructions() {
        match instruction.opcode() {
            Opcode::Alloca if depends_on_target(instruction.allocated_type()) => {
                let bytes = module.context.bytes(module.size_of(instruction.allocated_type()));
                instruction
                    .replace(Builder::before(instruction).alloca(bytes, instruction.align()));
            }
            Opcode::GetElementPtr if depends_on_target(instruction.indexing().0) => {
                instruction.replace(address_in_bytes(module, instruction));
            }
            _ => {}
        }
    }
}

fn depends_on_target(ty: Type) -> bool {
    fn has_wide_integer(ty: Type) -> bool {
        ty.bits().is_some_and(|bits| bits > 64) || ty.parts().into_iter().any(has_wide_integer)
    }
    if ty.is_array_type() {
        depends_on_target(ty.parts()[0])
    } else {
        ty.is_struct_type() && has_wide_integer(ty)
    }
}

fn address_in_bytes<'c>(module: &Module<'c>, address: Value<'c>) -> Value<'c> {
    let (context, builder) = (module.context, Builder::before(address));
    let step =
        |pointer, ty, index| builder.offset(context.bytes(module.size_of(ty)), pointer, index);
    let mut ty = address.indexing().0;
    let mut pointer = step(address.operand(0), ty, address.operand(1));
    for index in address.operands().skip(2) {
        if ty.is_struct_type() {
            let field = index.as_int().expect("a field's number is a constant");
            let offset = context.int(64).constant(module.offset_of(ty, field));
            pointer = step(pointer, context.int(8), offset);
            ty = ty.parts()[field];
        } else {
            ty = ty.parts()[0];
            pointer = step(pointer, ty, index);
        }
    }
    pointer
}
