//! Runs IR on the host, for the tests of the passes.

use std::mem::{ManuallyDrop, transmute};
use std::ptr::null_mut;
use std::sync::Once;

use llvm_sys::execution_engine::*;

use super::machine::initialise_host_back_end;
use super::{Module, take_message};

/// The result of the function `i64 @run(i64)` in `module` for each of `inputs`.
pub fn run(module: Module, inputs: impl Iterator<Item = u64>) -> Vec<u64> {
    static HOST: Once = Once::new();
    HOST.call_once(initialise_host_back_end);
    module.verify().unwrap();
    let (module, mut engine, mut message) = (ManuallyDrop::new(module), null_mut(), null_mut());
    let failed = ffi!(LLVMCreateJITCompilerForModule(&mut engine, module.raw, 0, &mut message));
    assert!(failed == 0, "{}", take_message(message));
    let address = ffi!(LLVMGetFunctionAddress(engine, c"run".as_ptr()));
    // SAFETY: the function has this signature, and its code lasts until the engine is disposed of.
    let function = unsafe { transmute::<u64, Option<extern "C" fn(u64) -> u64>>(address) }.unwrap();
    let results = inputs.map(|input| function(input)).collect();
    ffi!(LLVMDisposeExecutionEngine(engine));
    results
}
