//! Reading debug info, which inkwell only writes: where an instruction came from, and what a type holds.

use std::iter::successors;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::LazyLock;

use inkwell::context::ContextRef;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::*;

use super::read_text;
use crate::Location;
use crate::llvm::Value;

/// A place in one function, which may have been inlined.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    /// The function's mangled name.
    pub symbol: String,
    pub location: Location,
}

/// A node of debug info.
#[derive(Clone, Copy)]
pub struct Metadata<'c>(LLVMMetadataRef, ContextRef<'c>);

// The C interface has no getters for these, so they are read by their place among the operands.
const SCOPE: usize = 1;
const NAME: usize = 2;
const LINKAGE_NAME: usize = 3;
const SIGNATURE: usize = 4;
const SIGNATURE_TYPES: usize = 5;
const BASE_TYPE: usize = 5;
const ELEMENTS: usize = 6;

// DWARF's tags.
const POINTER: u16 = 0x0f;
const SUBPROGRAM: u16 = 0x2e;
/// Arrays, enumerations, structs, unions and the variants of an enum.
const COMPOSITES: [u16; 5] = [0x01, 0x04, 0x13, 0x17, 0x33];
/// Members, pointers and typedefs.
const DERIVED: [u16; 3] = [0x0d, POINTER, 0x16];

impl<'c> Value<'c> {
    /// Where this instruction was written, and then each call that it was inlined through.
    pub fn frames(self) -> Vec<Frame> {
        let innermost = self.as_instruction().get_debug_location();
        let innermost = innermost.map(|it| Metadata(it.as_mut_ptr(), self.context()));
        // SAFETY: each node is a location.
        let outward = |it: &Metadata<'c>| it.sibling(unsafe { LLVMDILocationGetInlinedAt(it.0) });
        successors(innermost, outward).filter_map(Metadata::frame).collect()
    }

    /// The type of this function's first parameter, if there is full debug info.
    pub fn first_parameter_type(self) -> Option<Metadata<'c>> {
        let function = Metadata(self.as_function().get_subprogram()?.as_mut_ptr(), self.context());
        function.operand(SIGNATURE)?.operand(SIGNATURE_TYPES)?.operand(1)
    }
}

impl Metadata<'_> {
    fn sibling(self, node: LLVMMetadataRef) -> Option<Self> {
        (!node.is_null()).then_some(Self(node, self.1))
    }

    fn operands(self) -> Vec<Option<Self>> {
        // SAFETY: this is a node, and the list has room for its operands, of which some are null.
        unsafe {
            let node = LLVMMetadataAsValue(self.1.raw(), self.0);
            let mut values = vec![null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, values.as_mut_ptr());
            let operand = |it: LLVMValueRef| self.sibling(LLVMValueAsMetadata(it.as_mut()?));
            values.into_iter().map(operand).collect()
        }
    }

    fn operand(self, index: usize) -> Option<Self> {
        *self.operands().get(index)?
    }

    fn text(self, index: usize) -> Option<String> {
        let text = self.operand(index)?.0;
        // SAFETY: the length is that of the string, or 0 for another node.
        Some(unsafe {
            read_text(|len| LLVMGetMDString(LLVMMetadataAsValue(self.1.raw(), text), len))
        })
    }

    fn tag(self) -> u16 {
        // SAFETY: only scopes and types are asked, and they have tags.
        unsafe { LLVMGetDINodeTag(self.0) }
    }

    fn frame(self) -> Option<Frame> {
        // As rustc does, name the files of the workspace from its root.
        static ROOT: LazyLock<PathBuf> =
            LazyLock::new(|| std::env::current_dir().unwrap_or_default());
        // SAFETY: this is a location, which has a scope, and each text has the length that is returned.
        let (scope, path, line, column) = unsafe {
            let scope = self.sibling(LLVMDILocationGetScope(self.0))?;
            let file = self.sibling(LLVMDIScopeGetFile(scope.0))?.0;
            let folder = read_text(|len| LLVMDIFileGetDirectory(file, len));
            let path = Path::new(&folder).join(read_text(|len| LLVMDIFileGetFilename(file, len)));
            (scope, path, LLVMDILocationGetLine(self.0), LLVMDILocationGetColumn(self.0))
        };
        let file = path.strip_prefix(&*ROOT).unwrap_or(&path).display().to_string();
        let function = scope.scopes().find(|scope| scope.tag() == SUBPROGRAM)?;
        let symbol = function.text(LINKAGE_NAME).or_else(|| function.name())?;
        Some(Frame { symbol, location: Location { file, line, column } })
    }

    /// This node, and then each one that it is in.
    pub fn scopes(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |scope| scope.operand(SCOPE))
    }

    /// The name of a function, a type or a member.
    pub fn name(self) -> Option<String> {
        self.text(NAME)
    }

    /// The size of a pointer type. rustc describes a function item as one that has none.
    pub fn pointer_bits(self) -> Option<u64> {
        // SAFETY: it is a type.
        (self.tag() == POINTER).then(|| unsafe { LLVMDITypeGetSizeInBits(self.0) })
    }

    /// The type of a member, the element of an array, or what a pointer points to.
    pub fn base_type(self) -> Option<Self> {
        self.has_parts().then(|| self.operand(BASE_TYPE))?
    }

    /// The members of a struct, a union, an enum or a closure.
    pub fn members(self) -> Vec<Self> {
        let elements = COMPOSITES.contains(&self.tag()).then(|| self.operand(ELEMENTS)).flatten();
        let members = elements.into_iter().flat_map(Self::operands).flatten();
        members.filter(|member| member.has_parts()).collect()
    }

    fn has_parts(self) -> bool {
        COMPOSITES.contains(&self.tag()) || DERIVED.contains(&self.tag())
    }
}
