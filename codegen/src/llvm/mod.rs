//! Every call into LLVM, behind small wrappers.
//!
//! Handles are tied to their [`Context`]. Two rules are left to the passes, as in LLVM itself: a
//! handle is not used after what it names has been erased, which running LLVM's passes can do, and
//! a method for one kind of value is called on that kind only.
//!
//! Opcodes and type kinds are read as integers, since each LLVM release adds some.

/// Calls a function of LLVM's C interface.
macro_rules! ffi {
    ($($module:ident)::+ ($($argument:expr),* $(,)?)) => {{
        // SAFETY: the arguments are live handles of the right kind, by the rules above, or are
        // pointers to Rust values that outlast the call, with their lengths.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe { $($module)::+($($argument),*) }
    }};
}

mod arithmetic;
mod attribute;
mod builder;
mod constant;
mod context;
mod debug;
mod function;
mod instruction;
#[cfg(test)]
pub mod jit;
mod machine;
mod module;
mod types;
mod value;

use std::ffi::{CStr, CString, c_char};

pub use arithmetic::{Comparison, Sign};
pub use attribute::Place;
pub use builder::Builder;
pub use constant::Contents;
pub use context::{Context, configure};
pub use debug::{Frame, Metadata};
pub use function::Block;
pub use instruction::{FastMath, Opcode};
pub use llvm_sys::LLVMAtomicOrdering as Ordering;
pub use machine::{Machine, Output, Switches};
pub use module::{Linkage, Module};
pub use types::Type;
pub use value::Value;

/// What LLVM said when it failed.
#[derive(Debug)]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

const UNNAMED: *const c_char = c"".as_ptr();

fn c_string(text: &str) -> CString {
    CString::new(text).expect("names and options have no NUL")
}

/// Copies `len` bytes that LLVM owns.
fn copy_bytes(start: *const c_char, len: usize) -> Vec<u8> {
    if len == 0 {
        return Vec::new();
    }
    // SAFETY: LLVM has just returned this pointer with this length.
    unsafe { std::slice::from_raw_parts(start.cast(), len) }.to_vec()
}

fn copy_text(start: *const c_char, len: usize) -> String {
    String::from_utf8_lossy(&copy_bytes(start, len)).into_owned()
}

/// Copies and frees a message that LLVM allocated.
fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(llvm_sys::core::LLVMDisposeMessage(message));
    text
}

/// Copies and frees a buffer that LLVM allocated.
fn take_buffer(buffer: llvm_sys::prelude::LLVMMemoryBufferRef) -> Vec<u8> {
    use llvm_sys::core::{LLVMDisposeMemoryBuffer, LLVMGetBufferSize, LLVMGetBufferStart};
    let bytes = copy_bytes(ffi!(LLVMGetBufferStart(buffer)), ffi!(LLVMGetBufferSize(buffer)));
    ffi!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}
