//! Modules, their symbols, and running LLVM's own passes.

use std::ffi::CStr;
use std::iter::successors;
use std::ptr::null_mut;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMLinkage, LLVMVisibility};

use super::{Context, Error, Machine, Result, Type, Value, c_string, take_buffer, take_message};

/// Who can see a symbol.
#[derive(Clone, Copy, PartialEq)]
pub enum Linkage {
    /// Everyone, so it is never removed.
    External,
    /// Other modules, which take it only if they use it. Unused, it is removed.
    OnDemand,
    /// This module only.
    Internal,
}

pub struct Module<'c> {
    pub(super) raw: LLVMModuleRef,
    pub context: &'c Context,
}

impl<'c> Module<'c> {
    pub(super) fn own(raw: LLVMModuleRef, context: &'c Context) -> Self {
        Self { raw, context }
    }

    pub fn functions(&self) -> Vec<Value<'c>> {
        let first = Value::maybe(ffi!(LLVMGetFirstFunction(self.raw)));
        successors(first, |function| Value::maybe(ffi!(LLVMGetNextFunction(function.raw))))
            .collect()
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> Vec<Value<'c>> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    pub fn variables(&self) -> Vec<Value<'c>> {
        let first = Value::maybe(ffi!(LLVMGetFirstGlobal(self.raw)));
        successors(first, |variable| Value::maybe(ffi!(LLVMGetNextGlobal(variable.raw)))).collect()
    }

    /// Each alias, with what it stands for.
    pub fn aliases(&self) -> Vec<(Value<'c>, Value<'c>)> {
        let first = Value::maybe(ffi!(LLVMGetFirstGlobalAlias(self.raw)));
        let aliases =
            successors(first, |alias| Value::maybe(ffi!(LLVMGetNextGlobalAlias(alias.raw))));
        aliases.map(|alias| (alias, alias.operand(0))).collect()
    }

    /// The functions, variables and aliases.
    pub fn symbols(&self) -> Vec<Value<'c>> {
        let aliases = self.aliases().into_iter().map(|(alias, _)| alias);
        self.functions().into_iter().chain(self.variables()).chain(aliases).collect()
    }

    pub fn function(&self, name: &str) -> Option<Value<'c>> {
        Value::maybe(ffi!(LLVMGetNamedFunctionWithLength(
            self.raw,
            name.as_ptr().cast(),
            name.len()
        )))
    }

    pub fn variable(&self, name: &str) -> Option<Value<'c>> {
        Value::maybe(ffi!(LLVMGetNamedGlobalWithLength(self.raw, name.as_ptr().cast(), name.len())))
    }

    /// The calls to the function `name`, which need not exist.
    pub fn calls_to(&self, name: &str) -> Vec<Value<'c>> {
        self.function(name).map(Value::call_sites).unwrap_or_default()
    }

    /// Adds a function without a body. If the name is taken, it gets a suffix.
    pub fn add_function(&self, name: &str, signature: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMAddFunction(self.raw, c_string(name).as_ptr(), signature.raw)))
    }

    /// The function `name`, which is added if it is not there.
    pub fn declare(&self, name: &str, signature: Type<'c>) -> Value<'c> {
        self.function(name).unwrap_or_else(|| self.add_function(name, signature))
    }

    /// Adds a variable without a value.
    pub fn add_variable(&self, name: &str, ty: Type<'c>, align: usize, space: u32) -> Value<'c> {
        let name = c_string(name);
        let raw = ffi!(LLVMAddGlobalInAddressSpace(self.raw, ty.raw, name.as_ptr(), space));
        let variable = Value::new(raw);
        variable.set_align(align);
        variable
    }

    /// Replaces `variable` with an equal one, after all others.
    pub fn move_to_end(&self, variable: Value<'c>) {
        let (name, old) = (variable.name(), variable.raw);
        let (ty, space) = (variable.value_type(), variable.ty().space());
        let moved = self.add_variable("", ty, ffi!(LLVMGetAlignment(old)) as usize, space);
        moved.set_initializer(variable.initializer());
        ffi!(LLVMSetLinkage(moved.raw, LLVMGetLinkage(old)));
        ffi!(LLVMSetGlobalConstant(moved.raw, LLVMIsGlobalConstant(old)));
        ffi!(LLVMSetUnnamedAddress(moved.raw, LLVMGetUnnamedAddress(old)));
        ffi!(LLVMSetExternallyInitialized(moved.raw, LLVMIsExternallyInitialized(old)));
        variable.replace(moved);
        moved.set_name(&name);
    }

    pub fn size_of(&self, ty: Type<'c>) -> usize {
        ffi!(LLVMABISizeOfType(LLVMGetModuleDataLayout(self.raw), ty.raw)) as usize
    }

    /// What LLVM assumes of a variable. The tables that it makes itself state no alignment.
    pub fn alignment_of(&self, variable: Value<'c>) -> usize {
        ffi!(LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(self.raw), variable.raw))
            as usize
    }

    pub fn offset_of(&self, structure: Type<'c>, field: usize) -> usize {
        let layout = ffi!(LLVMGetModuleDataLayout(self.raw));
        ffi!(LLVMOffsetOfElement(layout, structure.raw, field as u32)) as usize
    }

    /// Takes from `library` what is external, and what this module uses of the rest.
    pub fn link(&self, library: Self) -> Result<()> {
        ffi!(LLVMSetDataLayout(library.raw, LLVMGetDataLayoutStr(self.raw)));
        ffi!(LLVMSetTarget(library.raw, LLVMGetTarget(self.raw)));
        let library = std::mem::ManuallyDrop::new(library);
        self.context.check(ffi!(llvm_sys::linker::LLVMLinkModules2(self.raw, library.raw)) != 0)
    }

    /// An empty module with this one's data layout, for no target.
    pub fn empty_like(&self) -> Self {
        let raw = ffi!(LLVMModuleCreateWithNameInContext(c"kernite".as_ptr(), self.context.raw));
        ffi!(LLVMSetDataLayout(raw, LLVMGetDataLayoutStr(self.raw)));
        Self::own(raw, self.context)
    }

    pub fn remove_assembly(&self) {
        ffi!(LLVMSetModuleInlineAsm2(self.raw, super::UNNAMED, 0));
    }

    pub fn strip_debug_info(&self) {
        ffi!(llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.raw));
    }

    /// Runs a `pipeline`, written as for `opt -passes`, with no target's cost model.
    pub fn run(&self, pipeline: &str) -> Result<()> {
        self.optimise(pipeline, None, None)
    }

    /// Runs a `pipeline` for `machine`. A `default<..>` in it inlines up to `inline_threshold`.
    pub fn optimise(
        &self,
        pipeline: &str,
        machine: Option<&Machine>,
        inline_threshold: Option<i32>,
    ) -> Result<()> {
        let (pipeline, machine) = (c_string(pipeline), machine.map_or(null_mut(), |it| it.raw));
        self.with_pass_options(|options| {
            if let Some(threshold) = inline_threshold {
                ffi!(LLVMPassBuilderOptionsSetInlinerThreshold(options, threshold));
            }
            ffi!(LLVMRunPasses(self.raw, pipeline.as_ptr(), machine, options))
        })
    }

    /// Runs a `pipeline` of function passes on one function.
    pub fn run_on(&self, function: Value<'c>, pipeline: &str) -> Result<()> {
        let pipeline = c_string(pipeline);
        self.with_pass_options(|options| {
            ffi!(LLVMRunPassesOnFunction(function.raw, pipeline.as_ptr(), null_mut(), options))
        })
    }

    fn with_pass_options(
        &self,
        run: impl FnOnce(LLVMPassBuilderOptionsRef) -> llvm_sys::error::LLVMErrorRef,
    ) -> Result<()> {
        let options = ffi!(LLVMCreatePassBuilderOptions());
        let error = run(options);
        ffi!(LLVMDisposePassBuilderOptions(options));
        if error.is_null() {
            return self.context.check(false);
        }
        let message = ffi!(LLVMGetErrorMessage(error));
        let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
        ffi!(LLVMDisposeErrorMessage(message));
        Err(Error(text))
    }

    pub fn verify(&self) -> Result<()> {
        let (action, mut message) = (LLVMVerifierFailureAction::LLVMReturnStatusAction, null_mut());
        let broken = ffi!(LLVMVerifyModule(self.raw, action, &mut message));
        let message = take_message(message);
        if broken == 0 { Ok(()) } else { Err(Error(message)) }
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        take_buffer(ffi!(llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.raw)))
    }

    pub fn to_text(&self) -> String {
        take_message(ffi!(LLVMPrintModuleToString(self.raw)))
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        ffi!(LLVMDisposeModule(self.raw));
    }
}

/// Functions, variables and aliases.
impl Value<'_> {
    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.raw)) != 0
    }

    pub fn is_internal(self) -> bool {
        use LLVMLinkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
        matches!(ffi!(LLVMGetLinkage(self.raw)), LLVMInternalLinkage | LLVMPrivateLinkage)
    }

    /// Also forgets the visibility, section and group that the host's linker wanted.
    pub fn set_linkage(self, linkage: Linkage) {
        let linkage = match linkage {
            Linkage::External => LLVMLinkage::LLVMExternalLinkage,
            Linkage::OnDemand => LLVMLinkage::LLVMLinkOnceODRLinkage,
            Linkage::Internal => LLVMLinkage::LLVMInternalLinkage,
        };
        ffi!(LLVMSetVisibility(self.raw, LLVMVisibility::LLVMDefaultVisibility));
        ffi!(LLVMSetLinkage(self.raw, linkage));
        if self.is_function() || self.is_variable() {
            ffi!(llvm_sys::comdat::LLVMSetComdat(self.raw, null_mut()));
            self.set_section("");
        }
    }

    /// Exports the symbol from the image, with no indirection for uses inside it.
    pub fn set_protected(self) {
        ffi!(LLVMSetVisibility(self.raw, LLVMVisibility::LLVMProtectedVisibility));
    }

    pub fn is_in_section(self, section: &str) -> bool {
        let own = ffi!(LLVMGetSection(self.raw));
        !own.is_null() && ffi!(CStr::from_ptr(own)).to_bytes() == section.as_bytes()
    }

    pub fn set_section(self, section: &str) {
        ffi!(LLVMSetSection(self.raw, c_string(section).as_ptr()));
    }
}
