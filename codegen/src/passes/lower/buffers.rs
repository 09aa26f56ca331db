//! Makes each buffer a parameter of the entry function, after the packed arguments.
//!
//! Read out of those, its pointer would be generic and could alias anything.

use kernite_abi::intrinsic;

use crate::kernel::{self, Access};
use crate::llvm::{AttributeLoc, Module};
use crate::support::failure::{Failure, Result};
use crate::transforms::signature;

/// Returns where in the packed arguments each buffer's address is, and how it is used.
pub fn make_parameters(module: &Module) -> Result<(Vec<usize>, Vec<Access>)> {
    let old = kernel::entry(module);
    let mut buffers = Vec::new();
    for (name, access) in [
        (intrinsic::read_only_buffer, Access::ReadOnly),
        (intrinsic::disjoint_buffer, Access::Disjoint),
        (intrinsic::cell_buffer, Access::Cells),
    ] {
        for call in module.calls_to(name) {
            let (base, offset) = call.operand(0).base_and_offset();
            if base != old.parameters()[0] {
                return Err(Failure::Internal("a buffer is not among the packed arguments".into()));
            }
            buffers.push((offset, access, call));
        }
    }
    buffers.sort_by_key(|&(offset, ..)| offset);

    let entry = signature::extend(module, old, &vec![module.context.pointer(); buffers.len()]);
    old.erase();
    for (index, &(_, access, call)) in (1..).zip(&buffers) {
        entry.add_attributes(AttributeLoc::Param(index as u32), access.attributes());
        entry.add_attributes(AttributeLoc::Param(index as u32), &["noundef"]);
        // A reference to a field says less, so accesses would be split.
        if let Some(align @ 1..) = call.operand(1).as_int() {
            entry.add_attributes(AttributeLoc::Param(index as u32), &["nonnull"]);
            entry.set_number_attribute(AttributeLoc::Param(index as u32), "align", align);
        }
        call.replace(entry.parameters()[index]);
    }
    Ok(buffers.into_iter().map(|(offset, access, _)| (offset, access)).unzip())
}
