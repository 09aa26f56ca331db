//! Reading debug info: where an instruction came from, and what a type holds.

use std::iter::successors;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::LazyLock;

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use super::{Context, Value, copy_text};
use crate::Location;

/// A place in one function, which may have been inlined.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    /// The function's mangled name.
    pub symbol: String,
    pub location: Location,
}

/// A node of debug info.
#[derive(Clone, Copy)]
pub struct Metadata<'c> {
    raw: LLVMMetadataRef,
    context: LLVMContextRef,
    lifetime: PhantomData<&'c Context>,
}

// The C interface has no getters for these, so they are read by their place among the operands.
const SCOPE: usize = 1;
const NAME: usize = 2;
const LINKAGE_NAME: usize = 3;
const BASE_TYPE: usize = 5;
const ELEMENTS: usize = 6;
const SIGNATURE: usize = 4;
const SIGNATURE_TYPES: usize = 5;

const DW_TAG_POINTER_TYPE: u16 = 0x0f;
const DW_TAG_SUBPROGRAM: u16 = 0x2e;

impl<'c> Value<'c> {
    /// Where this instruction was written, and then each call that it was inlined through.
    pub fn frames(self) -> Vec<Frame> {
        let innermost =
            Metadata::maybe(ffi!(LLVMInstructionGetDebugLoc(self.raw)), self.raw_context());
        let outward =
            |inner: &Metadata<'c>| inner.sibling(ffi!(LLVMDILocationGetInlinedAt(inner.raw)));
        successors(innermost, outward).filter_map(Metadata::frame).collect()
    }

    /// The type of this function's first parameter, if there is full debug info.
    pub fn first_parameter_type(self) -> Option<Metadata<'c>> {
        let function = Metadata::maybe(ffi!(LLVMGetSubprogram(self.raw)), self.raw_context())?;
        function.operand(SIGNATURE)?.operand(SIGNATURE_TYPES)?.operand(1)
    }
}

impl Metadata<'_> {
    fn maybe(raw: LLVMMetadataRef, context: LLVMContextRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, context, lifetime: PhantomData })
    }

    fn sibling(self, raw: LLVMMetadataRef) -> Option<Self> {
        Self::maybe(raw, self.context)
    }

    fn as_value(self) -> LLVMValueRef {
        ffi!(LLVMMetadataAsValue(self.context, self.raw))
    }

    fn operands(self) -> Vec<Option<Self>> {
        let mut values = vec![null_mut(); ffi!(LLVMGetMDNodeNumOperands(self.as_value())) as usize];
        ffi!(LLVMGetMDNodeOperands(self.as_value(), values.as_mut_ptr()));
        let node = |value| self.sibling(ffi!(LLVMValueAsMetadata(Value::maybe(value)?.raw)));
        values.into_iter().map(node).collect()
    }

    fn operand(self, index: usize) -> Option<Self> {
        *self.operands().get(index)?
    }

    fn text(self, index: usize) -> Option<String> {
        let mut len = 0;
        let start = ffi!(LLVMGetMDString(self.operand(index)?.as_value(), &mut len));
        Some(copy_text(start, len as usize))
    }

    fn tag(self) -> u16 {
        ffi!(LLVMGetDINodeTag(self.raw))
    }

    fn frame(self) -> Option<Frame> {
        let scope = self.sibling(ffi!(LLVMDILocationGetScope(self.raw)))?;
        let file = self.sibling(ffi!(LLVMDIScopeGetFile(scope.raw)))?;
        let (mut name_len, mut folder_len) = (0, 0);
        let name = ffi!(LLVMDIFileGetFilename(file.raw, &mut name_len));
        let folder = ffi!(LLVMDIFileGetDirectory(file.raw, &mut folder_len));
        let path = Path::new(&copy_text(folder, folder_len as usize))
            .join(copy_text(name, name_len as usize));
        // As rustc does, name the files of the workspace from its root.
        static ROOT: LazyLock<PathBuf> =
            LazyLock::new(|| std::env::current_dir().unwrap_or_default());
        let location = Location {
            file: path.strip_prefix(&*ROOT).unwrap_or(&path).display().to_string(),
            line: ffi!(LLVMDILocationGetLine(self.raw)),
            column: ffi!(LLVMDILocationGetColumn(self.raw)),
        };
        let mut scopes = successors(Some(scope), |scope| scope.operand(SCOPE));
        let function = scopes.find(|scope| scope.tag() == DW_TAG_SUBPROGRAM)?;
        Some(Frame { symbol: function.text(LINKAGE_NAME).or_else(|| function.name())?, location })
    }

    /// The name of a function, a type or a member.
    pub fn name(self) -> Option<String> {
        self.text(NAME)
    }

    /// The name of a type, after those of the modules and functions that it is in.
    pub fn path(self) -> String {
        let scopes = successors(Some(self), |scope| scope.operand(SCOPE));
        let mut names: Vec<_> = scopes.map_while(Self::name).collect();
        names.reverse();
        names.join("::")
    }

    pub fn is_pointer_type(self) -> bool {
        self.tag() == DW_TAG_POINTER_TYPE
    }

    /// Whether a type takes any room. rustc describes a function item as a pointer that does not.
    pub fn has_bits(self) -> bool {
        ffi!(LLVMDITypeGetSizeInBits(self.raw)) > 0
    }

    /// The type of a member, the element of an array, or what a pointer points to.
    pub fn base_type(self) -> Option<Self> {
        self.has_parts().then(|| self.operand(BASE_TYPE))?
    }

    /// The members of a struct, a union, an enum or a closure.
    pub fn members(self) -> Vec<Self> {
        let composite = self.kind() == LLVMMetadataKind::LLVMDICompositeTypeMetadataKind as u32;
        let elements = composite.then(|| self.operand(ELEMENTS)).flatten();
        let members = elements.into_iter().flat_map(Self::operands).flatten();
        members.filter(|member| member.has_parts()).collect()
    }

    fn has_parts(self) -> bool {
        use LLVMMetadataKind::{LLVMDICompositeTypeMetadataKind, LLVMDIDerivedTypeMetadataKind};
        [LLVMDICompositeTypeMetadataKind as u32, LLVMDIDerivedTypeMetadataKind as u32]
            .contains(&self.kind())
    }

    fn kind(self) -> u32 {
        unsafe extern "C" {
            #[link_name = "LLVMGetMetadataKind"]
            fn metadata_kind(metadata: LLVMMetadataRef) -> u32;
        }
        ffi!(metadata_kind(self.raw))
    }
}
