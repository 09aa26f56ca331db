//! Gives each `shared!` allocation, and the dynamic shared memory, a variable.
//!
//! They stay declarations until `address_spaces` places them, so that LLVM assumes nothing of them.

use std::cmp::Reverse;
use std::mem::offset_of;

use kernite_abi::{Allocation, DYNAMIC_SHARED_ALIGN, IdBytes, intrinsic};

use crate::llvm::{BasicValue, Module, Value};
use crate::support::failure::{Failure, Result};

/// Opens the name of each static allocation.
pub const STATIC_PREFIX: &str = "kernite_shared_";

/// The name of the dynamic shared memory.
pub const DYNAMIC: &str = "kernite_dynamic_shared";

pub fn lower(module: &Module) -> Result<()> {
    for call in module.calls_to(intrinsic::shared) {
        let record = module.bytes_at(call.operand(0));
        let record =
            record.ok_or_else(|| Failure::Internal("an allocation is not a constant".into()))?;
        // Whole words, because an atomic on one byte works on the word around it.
        call.replace(placeholder(module, STATIC_PREFIX, &record, 4));
    }
    for call in module.calls_to(intrinsic::dynamic_shared) {
        let add = || module.add_variable(DYNAMIC, module.context.bytes(0), DYNAMIC_SHARED_ALIGN, 0);
        call.replace(module.variable(DYNAMIC).unwrap_or_else(add));
    }
    Ok(())
}

/// The variable, in whole `unit`s, for the `Allocation` that opens `record`. Its name is `prefix` and the id.
pub(super) fn placeholder<'c>(
    module: &Module<'c>,
    prefix: &str,
    record: &[u8],
    unit: usize,
) -> Value<'c> {
    fn field<const N: usize>(record: &[u8], offset: usize) -> [u8; N] {
        *record[offset..].first_chunk().expect("the record is an `Allocation`")
    }
    let id = u128::from_ne_bytes(field(record, offset_of!(Allocation, id)));
    let size = usize::from_ne_bytes(field(record, offset_of!(Allocation, size)));
    let align = usize::from_ne_bytes(field(record, offset_of!(Allocation, align)));
    let name = format!("{prefix}{id}");
    let size = size.next_multiple_of(unit);
    // Aligned for the widest load, where that wastes nothing.
    let align = align.max(1 << (size | 16).trailing_zeros());
    let add = || module.add_variable(&name, module.context.bytes(size.max(1)), align, 0);
    module.variable(&name).unwrap_or_else(add)
}

/// The variables that [`placeholder`] made with `prefix`, and their ids.
pub(super) fn placeholders<'c>(module: &Module<'c>, prefix: &str) -> Vec<(Value<'c>, IdBytes)> {
    let with_id = |variable: Value<'c>| {
        Some((variable, variable.name().strip_prefix(prefix)?.parse::<u128>().ok()?.to_ne_bytes()))
    };
    module.variables().into_iter().filter_map(with_id).collect()
}

/// Names the static allocations by their order, and returns their bytes.
pub fn number(module: &Module) -> usize {
    let (mut variables, mut bytes) = (placeholders(module, STATIC_PREFIX), 0);
    // `ptxas` keeps the order, and padding could take them past the limit.
    variables.sort_by_key(|(variable, _)| Reverse(variable.align()));
    for (index, (variable, _)) in variables.into_iter().enumerate() {
        variable.set_name(&format!("{STATIC_PREFIX}{index}"));
        bytes += module.size_of(variable.value_type());
        module.move_to_end(variable);
    }
    bytes
}
