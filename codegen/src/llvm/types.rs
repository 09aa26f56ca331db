//! Types.

use std::marker::PhantomData;
use std::ptr::null_mut;

use llvm_sys::LLVMTypeKind as Kind;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Context, take_message};

unsafe extern "C" {
    #[link_name = "LLVMGetTypeKind"]
    fn type_kind(ty: LLVMTypeRef) -> u32;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type<'c> {
    pub(super) raw: LLVMTypeRef,
    context: PhantomData<&'c Context>,
}

impl Context {
    pub fn int(&self, bits: usize) -> Type<'_> {
        Type::new(ffi!(LLVMIntTypeInContext(self.raw, bits as u32)))
    }

    pub fn float(&self, bits: usize) -> Type<'_> {
        Type::new(if bits == 32 {
            ffi!(LLVMFloatTypeInContext(self.raw))
        } else {
            ffi!(LLVMDoubleTypeInContext(self.raw))
        })
    }

    pub fn structure<'c>(&'c self, fields: &[Type<'c>]) -> Type<'c> {
        let (start, count) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        Type::new(ffi!(LLVMStructTypeInContext(self.raw, start, count, 0)))
    }

    pub fn void(&self) -> Type<'_> {
        Type::new(ffi!(LLVMVoidTypeInContext(self.raw)))
    }

    /// A pointer into an address space. Space 0 is the generic one, which Rust's pointers use.
    pub fn pointer(&self, space: u32) -> Type<'_> {
        Type::new(ffi!(LLVMPointerTypeInContext(self.raw, space)))
    }

    pub fn bytes(&self, len: usize) -> Type<'_> {
        Type::new(ffi!(LLVMArrayType2(self.int(8).raw, len as u64)))
    }
}

impl Type<'_> {
    pub(super) fn new(raw: LLVMTypeRef) -> Self {
        Self { raw, context: PhantomData }
    }

    fn is(self, kind: Kind) -> bool {
        ffi!(type_kind(self.raw)) == kind as u32
    }

    pub fn is_void(self) -> bool {
        self.is(Kind::LLVMVoidTypeKind)
    }

    pub fn is_short_float(self) -> bool {
        self.is(Kind::LLVMHalfTypeKind) || self.is(Kind::LLVMBFloatTypeKind)
    }

    pub fn is_f32(self) -> bool {
        self.is(Kind::LLVMFloatTypeKind)
    }

    pub fn is_f64(self) -> bool {
        self.is(Kind::LLVMDoubleTypeKind)
    }

    pub fn is_pointer(self) -> bool {
        self.is(Kind::LLVMPointerTypeKind)
    }

    pub fn is_struct(self) -> bool {
        self.is(Kind::LLVMStructTypeKind)
    }

    pub fn is_array(self) -> bool {
        self.is(Kind::LLVMArrayTypeKind)
    }

    pub fn is_vector(self) -> bool {
        self.is(Kind::LLVMVectorTypeKind)
    }

    /// The width of an integer type.
    pub fn bits(self) -> Option<u32> {
        self.is(Kind::LLVMIntegerTypeKind).then(|| ffi!(LLVMGetIntTypeWidth(self.raw)))
    }

    /// The address space of a pointer type.
    pub fn space(self) -> u32 {
        ffi!(LLVMGetPointerAddressSpace(self.raw))
    }

    /// The element of an array or a vector.
    pub fn element(self) -> Self {
        Self::new(ffi!(LLVMGetElementType(self.raw)))
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(self) -> Self {
        if self.is_vector() { self.element() } else { self }
    }

    pub fn fields(self) -> Vec<Self> {
        let mut fields = vec![null_mut(); ffi!(LLVMCountStructElementTypes(self.raw)) as usize];
        ffi!(LLVMGetStructElementTypes(self.raw, fields.as_mut_ptr()));
        fields.into_iter().map(Self::new).collect()
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Self]) -> Self {
        let (start, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        Self::new(ffi!(LLVMFunctionType(self.raw, start, count, 0)))
    }

    pub fn result(self) -> Self {
        Self::new(ffi!(LLVMGetReturnType(self.raw)))
    }

    pub fn parameters(self) -> Vec<Self> {
        let mut parameters = vec![null_mut(); ffi!(LLVMCountParamTypes(self.raw)) as usize];
        ffi!(LLVMGetParamTypes(self.raw, parameters.as_mut_ptr()));
        parameters.into_iter().map(Self::new).collect()
    }
}

impl std::fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&take_message(ffi!(LLVMPrintTypeToString(self.raw))))
    }
}
