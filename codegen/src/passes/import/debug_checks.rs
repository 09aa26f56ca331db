//! Removes the checks that debug builds put on what unsafe code promises.
//!
//! They compare addresses, which would keep local variables on the stack in dev builds only. Rust
//! does not promise to make them, and the CPU device still does.

use crate::llvm::Value;
use crate::support::names;

/// Removes the calls to `function` if it is such a check, or the panic of one.
pub fn remove(function: Value, path: &str) {
    let is_check = matches!(
        &*names::last(path),
        "precondition_check"
            | "panic_misaligned_pointer_dereference"
            | "panic_null_pointer_dereference"
    );
    if is_check && names::is_in(path, names::STANDARD) {
        function.call_sites().into_iter().for_each(Value::erase);
    }
}
