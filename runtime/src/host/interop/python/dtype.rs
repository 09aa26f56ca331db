//! Element types, by the names that NumPy and PyTorch give them.

use std::any::type_name;

use dlpark::ffi::DLDataType;
use pyo3::PyResult;
use pyo3::exceptions::PyTypeError;

use crate::{Packable, Packet, Pod};

const DTYPES: [(&str, DLDataType); 20] = [
    ("float32", DLDataType::F32),
    ("bfloat16", DLDataType::BF16),
    ("float16", DLDataType::F16),
    ("float64", DLDataType::F64),
    ("int64", DLDataType::I64),
    ("int32", DLDataType::I32),
    ("int16", DLDataType::I16),
    ("int8", DLDataType::I8),
    ("uint64", DLDataType::U64),
    ("uint32", DLDataType::U32),
    ("uint16", DLDataType::U16),
    ("uint8", DLDataType::U8),
    ("bool", DLDataType::BOOL),
    ("complex64", DLDataType::C64),
    ("complex128", DLDataType::C128),
    ("float8_e4m3fn", DLDataType::F8E4M3FN),
    ("float8_e4m3fnuz", DLDataType::F8E4M3FNUZ),
    ("float8_e5m2", DLDataType::F8E5M2),
    ("float8_e5m2fnuz", DLDataType::F8E5M2FNUZ),
    ("float8_e8m0fnu", DLDataType::F8E8M0FNU),
];

/// The name of every type that is not in the list.
const OTHER: &str = "unknown";

pub fn name_of(dtype: DLDataType) -> &'static str {
    DTYPES.iter().find(|(_, known)| known.matches(dtype)).map_or(OTHER, |(name, _)| name)
}

/// The type called `name`, of which a `T` must hold a whole number.
pub fn dtype_of<T>(name: &str) -> PyResult<DLDataType> {
    let Some(&(_, dtype)) = DTYPES.iter().find(|(known, _)| *known == name) else {
        let known = DTYPES.map(|(name, _)| name).join(", ");
        return Err(PyTypeError::new_err(format!("`{name}` is no dtype; there are {known}")));
    };
    if size_of::<T>() == 0 || !size_of::<T>().is_multiple_of(dtype.element_size()) {
        let message = format!("a `{}` does not hold a whole number of {name}", type_name::<T>());
        return Err(PyTypeError::new_err(message));
    }
    Ok(dtype)
}

/// A type that stands for one or several of a tensor's elements.
pub trait Element: Pod {
    /// Their type, as [`Tensor::dtype`](super::Tensor::dtype) names it.
    const DTYPE: &'static str;
}

macro_rules! elements {
    ($($type:ty: $name:literal),*) => {$(
        impl Element for $type {
            const DTYPE: &'static str = $name;
        }
    )*};
}

elements!(i8: "int8", i16: "int16", i32: "int32", i64: "int64", f32: "float32", f64: "float64");
elements!(u8: "uint8", u16: "uint16", u32: "uint32", u64: "uint64");
#[cfg(feature = "half")]
elements! {
    half::f16: "float16", crate::HalfPair<half::f16>: "float16",
    half::bf16: "bfloat16", crate::HalfPair<half::bf16>: "bfloat16"
}

impl<T: Element, const N: usize> Element for [T; N] {
    const DTYPE: &'static str = T::DTYPE;
}

impl<T: Element + Packable<N>, const N: usize> Element for Packet<T, N> {
    const DTYPE: &'static str = T::DTYPE;
}
