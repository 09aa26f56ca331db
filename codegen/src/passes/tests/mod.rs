//! The passes that rewrite control flow, checked by running IR before and after them.

mod alignment;
mod arrays;
mod barriers;
mod calls;
mod checks;
mod loops;
mod proofs;
mod stacks;
mod writer;

use crate::llvm::{Module, OptimizationLevel};
use crate::target::options::test_context;

const INPUTS: u64 = 256;

/// What `@run` in `text` returns for each input, once `rewrite` has been over it.
fn results(text: &str, rewrite: impl FnOnce(&Module)) -> Vec<u64> {
    let context = test_context();
    let module = context.parse_text(text).unwrap_or_else(|error| panic!("{error:?}\n{text}"));
    rewrite(&module);
    run_on_host(module, 0..INPUTS)
}

/// The result of the function `i64 @run(i64)` in `module` for each of `inputs`.
pub fn run_on_host(module: Module, inputs: impl Iterator<Item = u64>) -> Vec<u64> {
    module.verify().unwrap();
    let engine = module.create_jit_execution_engine(OptimizationLevel::None).unwrap();
    // SAFETY: the function has this signature.
    let run = unsafe { engine.get_function::<unsafe extern "C" fn(u64) -> u64>("run") }.unwrap();
    // SAFETY: the tests' functions touch only their own variables.
    inputs.map(|input| unsafe { run.call(input) }).collect()
}

/// inkwell's JIT calls these, which llvm-sys would compile from LLVM's headers. Each reports success,
/// as [`test_context`] has initialised the host's back end.
macro_rules! already_initialised {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> i32 {
            0
        }
    )*};
}

already_initialised! {
    LLVM_InitializeNativeTarget LLVM_InitializeNativeAsmPrinter
    LLVM_InitializeNativeAsmParser LLVM_InitializeNativeDisassembler
}
