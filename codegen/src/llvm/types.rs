//! Types.

use std::num::NonZero;

use inkwell::AddressSpace;
use inkwell::types::{AnyTypeEnum, AsTypeRef, BasicType, BasicTypeEnum};

use super::{Context, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type<'c>(pub(super) AnyTypeEnum<'c>);

impl Context {
    pub fn int(&self, bits: usize) -> Type<'_> {
        let ty = NonZero::new(bits as u32).and_then(|it| self.custom_width_int_type(it).ok());
        Type::new(ty.expect("LLVM has that width"))
    }

    /// What moves so many `bytes` at once: an integer, or a vector of 32-bit ones.
    pub fn words(&self, bytes: usize) -> Type<'_> {
        let lanes = bytes as u32 / 4;
        if lanes > 1 { Type::new(self.i32_type().vec_type(lanes)) } else { self.int(8 * bytes) }
    }

    pub fn void(&self) -> Type<'_> {
        Type::new(self.void_type())
    }

    /// A pointer into the generic address space, as Rust's are.
    pub fn pointer(&self) -> Type<'_> {
        Type::new(self.ptr_type(AddressSpace::default()))
    }
}

impl<'c> Type<'c> {
    pub fn basic(self) -> BasicTypeEnum<'c> {
        self.0.try_into().expect("a value can have this type")
    }

    pub fn is_float(self, bits: u32) -> bool {
        self.is_float_type() && self.into_float_type().get_bit_width() == bits
    }

    /// The width of an integer type.
    pub fn bits(self) -> Option<u32> {
        self.is_int_type().then(|| self.into_int_type().get_bit_width())
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(self) -> Self {
        if self.is_vector_type() {
            Self::new(self.into_vector_type().get_element_type())
        } else {
            self
        }
    }

    /// The fields of a struct, or the element of an array.
    pub fn parts(self) -> Vec<Self> {
        match self.0 {
            AnyTypeEnum::StructType(ty) => ty.get_field_types_iter().map(Self::new).collect(),
            AnyTypeEnum::ArrayType(ty) => vec![Self::new(ty.get_element_type())],
            _ => Vec::new(),
        }
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Self]) -> Self {
        let parameters = Vec::from_iter(parameters.iter().map(|it| it.basic().into()));
        Self::new(match self.0 {
            AnyTypeEnum::VoidType(void) => void.fn_type(&parameters, false),
            _ => self.basic().fn_type(&parameters, false),
        })
    }

    pub fn result(self) -> Self {
        let signature = self.into_function_type();
        signature
            .get_return_type()
            .map_or_else(|| Self::new(signature.get_context().void_type()), Self::new)
    }

    pub fn parameters(self) -> Vec<Self> {
        self.into_function_type().get_param_types().into_iter().map(Self::new).collect()
    }

    /// The low bits of `number`. LLVM 23 would keep the others, and take it for a different constant.
    pub fn constant(self, number: usize) -> Value<'c> {
        let ty = self.into_int_type();
        let mask = u64::MAX >> 64_u32.saturating_sub(ty.get_bit_width());
        Value::new(ty.const_int(number as u64 & mask, false))
    }

    pub fn zero(self) -> Value<'c> {
        Value::new(self.basic().const_zero())
    }
}

impl std::hash::Hash for Type<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.as_type_ref().hash(state);
    }
}

/// LLVM's text form. inkwell's own has quotes round it.
impl std::fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.print_to_string().to_string())
    }
}

stands_for!(Type<'c>.0: AnyTypeEnum<'c>);
