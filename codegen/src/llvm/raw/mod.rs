//! The calls of LLVM's C interface that inkwell lacks or gets wrong. No other module makes any.

pub mod debug_info;
pub(super) mod value;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::iter::successors;
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::transforms::pass_builder::*;
use inkwell::llvm_sys::{LLVMDiagnosticSeverity, bit_reader, linker, support, target};
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::passes::PassBuilderOptions;
use inkwell::support::error_handling::{install_fatal_error_handler, reset_fatal_error_handler};
use inkwell::targets::TargetData;
use inkwell::types::AsTypeRef;

use super::{Failure, Module, Result, Type, Value};

/// Sets LLVM's global `options`, and what to do with an error that LLVM cannot return from.
pub fn configure(options: &[&str], on_fatal_error: fn(&str) -> !) {
    static HANDLER: OnceLock<fn(&str) -> !> = OnceLock::new();
    extern "C" fn fatal(reason: *const c_char) {
        // SAFETY: LLVM passes a C string.
        HANDLER.wait()(&unsafe { CStr::from_ptr(reason) }.to_string_lossy())
    }
    HANDLER.set(on_fatal_error).expect("a process configures LLVM once");
    reset_fatal_error_handler();
    // SAFETY: the handler never returns, and no other is installed.
    unsafe { install_fatal_error_handler(fatal) };
    set_options(options);
}

/// inkwell has no command line. An option that this LLVM does not have is ignored.
pub(super) fn set_options(options: &[&str]) {
    let words = Vec::from_iter(["kernite"].iter().chain(options).flat_map(|&it| CString::new(it)));
    let words = Vec::from_iter(words.iter().map(|word| word.as_ptr()));
    // SAFETY: there are that many C strings, and LLVM copies them.
    unsafe { support::LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), null()) };
}

/// One thread's IR.
pub struct Context {
    inner: inkwell::context::Context,
    /// A back end reports some errors only to a handler, which inkwell cannot set, and goes on.
    errors: Box<RefCell<Vec<String>>>,
}

stands_for!(Context.inner: inkwell::context::Context);

impl Context {
    pub fn new() -> Self {
        extern "C" fn record(info: LLVMDiagnosticInfoRef, errors: *mut c_void) {
            // SAFETY: `errors` is the context's own list, and the message is ours to free.
            unsafe {
                if LLVMGetDiagInfoSeverity(info) == LLVMDiagnosticSeverity::LLVMDSError {
                    let (errors, message) =
                        (errors.cast::<RefCell<Vec<String>>>(), LLVMGetDiagInfoDescription(info));
                    (*errors).borrow_mut().push(CStr::from_ptr(message).to_string_lossy().into());
                    LLVMDisposeMessage(message);
                }
            }
        }
        let context = Self { inner: inkwell::context::Context::create(), errors: Box::default() };
        let errors = (&raw const *context.errors).cast_mut().cast();
        // SAFETY: the list is dropped after the context, and its box does not move.
        unsafe { LLVMContextSetDiagnosticHandler(context.inner.raw(), Some(record), errors) };
        context
    }

    /// Fails if LLVM has reported an error since the last call, or if it `failed` without one.
    pub(super) fn check(&self, failed: bool) -> Result<()> {
        let errors = self.errors.take();
        if failed || !errors.is_empty() {
            Err(Failure::Internal(errors.join("; ")))
        } else {
            Ok(())
        }
    }

    /// Leaves each body unread until it is linked into another module. inkwell reads them all.
    pub fn open_bitcode(&self, bitcode: &[u8]) -> Result<Module<'_>> {
        let buffer = ManuallyDrop::new(MemoryBuffer::create_from_memory_range_copy(bitcode, ""));
        let (context, buffer, mut module) = (self.inner.raw(), buffer.as_mut_ptr(), null_mut());
        // SAFETY: the call takes the buffer, and on success makes a module that nothing else owns.
        unsafe {
            let status = bit_reader::LLVMGetBitcodeModuleInContext2(context, buffer, &mut module);
            self.check(status != 0).map(|()| self.own(inkwell::module::Module::new(module)))
        }
    }

    /// An array of bytes. inkwell would cut the length to 32 bits.
    pub fn bytes(&self, len: usize) -> Type<'_> {
        // SAFETY: the element is a type of this context.
        unsafe { Type::from_raw(LLVMArrayType2(self.int(8).as_type_ref(), len as u64)) }
    }
}

impl<'c> Module<'c> {
    /// Takes from `library` what is external, and what this module uses of the rest.
    ///
    /// `link_in_module` leaves a dangling diagnostic handler in place of the context's.
    pub fn link(&self, library: Self) -> Result<()> {
        library.set_data_layout(&self.get_data_layout());
        library.set_triple(&self.get_triple());
        let library = ManuallyDrop::new(library);
        // SAFETY: the modules have one context, and the call destroys the second.
        self.context.check(
            unsafe { linker::LLVMLinkModules2(self.as_mut_ptr(), library.as_mut_ptr()) } != 0,
        )
    }

    /// Runs passes on the module or on one `function`. inkwell needs a target, and has no threshold.
    pub(super) fn run_without_target(
        &self,
        function: Option<Value<'c>>,
        passes: &str,
        inline_threshold: Option<i32>,
    ) -> Result<()> {
        let (owner, passes) =
            (PassBuilderOptions::create(), CString::new(passes).expect("it is a literal"));
        let (options, text) = (owner.as_mut_ptr(), passes.as_ptr());
        // SAFETY: the options and the text outlast the call, and the machine may be null.
        let error = unsafe {
            inline_threshold.inspect(|&it| LLVMPassBuilderOptionsSetInlinerThreshold(options, it));
            match function {
                Some(function) => {
                    LLVMRunPassesOnFunction(function.raw(), text, null_mut(), options)
                }
                None => LLVMRunPasses(self.as_mut_ptr(), text, null_mut(), options),
            }
        };
        assert!(error.is_null(), "this LLVM cannot run {passes:?}");
        self.context.check(false)
    }

    /// inkwell has no aliases.
    pub fn aliases(&self) -> Vec<Value<'c>> {
        // SAFETY: each is an alias of this module, or null.
        unsafe {
            let present = |it: LLVMValueRef| (!it.is_null()).then(|| Value::from_raw(it));
            let first = present(LLVMGetFirstGlobalAlias(self.as_mut_ptr()));
            successors(first, |it| present(LLVMGetNextGlobalAlias(it.raw()))).collect()
        }
    }

    /// inkwell would parse the layout's text for each question.
    pub fn layout<R>(&self, ask: impl FnOnce(&TargetData) -> R) -> R {
        // SAFETY: the layout lasts as long as the module, and is not dropped here.
        ask(&ManuallyDrop::new(unsafe {
            TargetData::new(target::LLVMGetModuleDataLayout(self.as_mut_ptr()))
        }))
    }
}

/// Copies the text whose start `get` returns, and whose length it sets.
///
/// # Safety
///
/// That many bytes must be readable there.
unsafe fn read_text<N: Default + TryInto<usize>>(
    get: impl FnOnce(&mut N) -> *const c_char,
) -> String {
    let mut len = N::default();
    let (start, Ok(len @ 1..)) = (get(&mut len), len.try_into()) else { return String::new() };
    // SAFETY: the caller promises it.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), len) }).into()
}
