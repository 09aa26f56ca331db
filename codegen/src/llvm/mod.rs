//! LLVM, through inkwell.
//!
//! Each type here dereferences to inkwell's, or converts to it, and adds the short forms that many
//! passes use. [`raw`] holds what inkwell lacks. As in LLVM itself, a pass must not use a handle
//! after what it names has been erased, which running LLVM's passes can do.

/// Has one of these types dereference to inkwell's.
macro_rules! stands_for {
    ($own:ident $(<$c:lifetime>)? . $field:tt: $inner:ty) => {
        impl $(<$c>)? std::ops::Deref for $own $(<$c>)? {
            type Target = $inner;

            fn deref(&self) -> &$inner {
                &self.$field
            }
        }
    };
}

mod attributes;
mod machine;
mod module;
mod raw;
mod types;
mod value;

pub use inkwell::attributes::AttributeLoc;
use inkwell::builder::BuilderError;
pub use inkwell::module::Linkage;
pub use inkwell::targets::{FileType, InitializationConfig, Target as LlvmTarget};
use inkwell::values::AnyValue;
pub use inkwell::values::{BasicValue, FastMathFlags, InstructionOpcode as Opcode};
pub use inkwell::{
    AddressSpace, AtomicOrdering as Ordering, FloatPredicate, GlobalVisibility, IntPredicate,
    OptimizationLevel,
};
pub use machine::{Machine, Switches};
pub use module::Module;
pub use raw::debug_info::{Frame, Metadata};
pub use raw::value::Value;
pub use raw::{Context, configure};
pub use types::Type;
pub use value::Block;

use crate::support::failure::{Failure, Result};

/// A builder that always has a position.
pub struct Builder<'c>(pub inkwell::builder::Builder<'c>);

stands_for!(Builder<'c>.0: inkwell::builder::Builder<'c>);

/// The result of one of inkwell's `build_` methods, which fail only on a pass's own mistakes.
#[track_caller]
pub fn made<'c>(result: std::result::Result<impl AnyValue<'c>, BuilderError>) -> Value<'c> {
    Value::new(result.expect("the instruction is valid"))
}

impl From<inkwell::support::LLVMString> for Failure {
    fn from(message: inkwell::support::LLVMString) -> Self {
        Self::Internal(message.to_string())
    }
}
