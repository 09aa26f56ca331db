//! Records which indirect calls can reach which functions, while vtables are still plain to see.

use crate::llvm::{AttributeLoc, Module, Opcode, Type, Value};

const SLOT_ATTRIBUTE: &str = "kernite-vtable-slot";

/// The destructor, the size and the alignment come first.
const FIRST_METHOD_OFFSET: usize = 24;

/// Records which entry of a vtable an indirect `call` reads, while that is still plain to see.
pub fn note_vtable_slot(call: Value) {
    let callee = call.callee();
    let invariant = call.context().get_kind_id("invariant.load");
    if callee.opcode() == Opcode::Load && callee.as_instruction().get_metadata(invariant).is_some()
    {
        let (_, offset) = callee.operand(0).base_and_offset();
        if offset >= FIRST_METHOD_OFFSET {
            call.set_text_attribute(SLOT_ATTRIBUTE, &offset.to_string());
        }
    }
}

/// Records on each function where in a table it lies. LLVM may fold the table and keep the call.
pub fn note_table_entries(module: &Module) {
    let tables = module.variables().into_iter().filter(|table| table.value_type().is_struct_type());
    let entries = tables.filter_map(|table| module.contents(table)).flat_map(|it| it.addresses);
    for (slot, function) in entries.filter(|(_, entry)| entry.is_function()) {
        function.set_text_attribute(&slot_marker(slot), "");
    }
}

fn slot_marker(slot: usize) -> String {
    format!("{SLOT_ATTRIBUTE}-{slot}")
}

/// What an indirect call requires of its callee.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Demand<'c> {
    pub signature: Type<'c>,
    slot: Option<usize>,
}

impl<'c> Demand<'c> {
    pub fn of(call: Value<'c>) -> Self {
        let slot = call.attribute(AttributeLoc::Function, SLOT_ATTRIBUTE);
        let slot = slot.and_then(|it| it.get_string_value().to_str().ok()?.parse().ok());
        Self { signature: call.signature(), slot }
    }

    pub fn is_met_by(self, function: Value<'c>) -> bool {
        function.value_type() == self.signature
            && self.slot.is_none_or(|slot| function.has_attribute(&slot_marker(slot)))
    }
}
