//! The passes that rewrite control flow, checked by running IR before and after them.

mod barriers;
mod calls;
mod checks;
mod proofs;

use crate::llvm::{Module, jit};
use crate::pipeline::test_context;

const INPUTS: u64 = 256;

/// What `@run` in `text` returns for each input, once `rewrite` has been over it.
fn results(text: &str, rewrite: impl FnOnce(&Module)) -> Vec<u64> {
    let context = test_context();
    let module = context.parse_text(text).unwrap_or_else(|error| panic!("{}\n{text}", error.0));
    rewrite(&module);
    jit::run(module, 0..INPUTS)
}
