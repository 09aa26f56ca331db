//! A builder that always has a position.

use inkwell::builder::BuilderError;
use inkwell::values::AnyValue;

use super::{Block, Value};

pub struct Builder<'c>(inkwell::builder::Builder<'c>);

stands_for!(Builder<'c>.0: inkwell::builder::Builder<'c>);

/// The result of one of inkwell's `build_` methods, which fail only on a pass's own mistakes.
#[track_caller]
pub fn made<'c>(result: Result<impl AnyValue<'c>, BuilderError>) -> Value<'c> {
    Value::new(result.expect("the instruction is valid"))
}

impl<'c> Builder<'c> {
    pub fn at_end(block: Block<'c>) -> Self {
        let builder = block.get_context().create_builder();
        builder.position_at_end(*block);
        Self(builder)
    }

    /// New instructions get the source location of `instruction`.
    pub fn before(instruction: Value<'c>) -> Self {
        let builder = Self::at_end(instruction.block());
        builder.position_before(&instruction.as_instruction());
        builder.located_at(instruction)
    }

    pub fn located_at(self, instruction: Value<'c>) -> Self {
        match instruction.as_instruction().get_debug_location() {
            Some(location) => self.set_current_debug_location(location),
            None => self.unset_current_debug_location(),
        }
        self
    }
}
