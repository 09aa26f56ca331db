//! Turns the reads and writes of `Slot`s into loads and stores.
//!
//! A racing load is undefined to LLVM, which could then see two values in one read and drop a
//! bounds check. So each load is frozen.

use kernite_abi::intrinsic;

use crate::llvm::{Builder, Module};
use crate::support::failure::{Failure, Result};

/// Larger cells are copied in a loop.
const MAX_UNROLLED_WORDS: usize = 128;

pub fn lower(module: &Module) -> Result<()> {
    let context = module.context;
    for (name, is_read) in [(intrinsic::read_cell, true), (intrinsic::write_cell, false)] {
        for call in module.calls_to(name) {
            let (to, from, len) = (call.operand(0), call.operand(1), call.operand(2));
            let (Some(size), Some(align)) = (len.as_int(), call.operand(3).as_int()) else {
                return Err(Failure::Internal("the layout of a cell is not a constant".into()));
            };
            let (builder, width) = (Builder::before(call), align.min(size_of::<u64>()));
            if size / width > MAX_UNROLLED_WORDS {
                // Volatile, so that later reads of the copy are not sent to the cell.
                builder.copy(to, from, len, align).set_operand(3, context.int(1).constant(1));
            } else {
                for offset in (0..size).step_by(width) {
                    let at =
                        |start| builder.offset(context.int(8), start, len.ty().constant(offset));
                    let align = 1 << (align | offset).trailing_zeros();
                    let word = builder.load(context.int(8 * width), at(from), align);
                    builder.store(if is_read { builder.freeze(word) } else { word }, at(to), align);
                }
            }
            call.erase();
        }
    }
    Ok(())
}
