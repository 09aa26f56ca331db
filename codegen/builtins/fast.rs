//! The functions of `fast_math` kernels that take more than one hardware approximation.
//!
//! Like CUDA's `__expf` and its kin, they give up subnormals and accuracy for large arguments.

use std::f32::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use super::hardware;

/// `tan x`, approximately.
pub fn tan(x: f32) -> f32 {
    hardware::sin(x) * hardware::reciprocal(hardware::cos(x))
}

/// `eˣ`, approximately.
pub fn exp(x: f32) -> f32 {
    hardware::exp2(x * LOG2_E)
}

/// `10ˣ`, approximately.
pub fn exp10(x: f32) -> f32 {
    hardware::exp2(x * LOG2_10)
}

/// `ln x`, approximately.
pub fn log(x: f32) -> f32 {
    hardware::log2(x) * LN_2
}

/// `log10 x`, approximately.
pub fn log10(x: f32) -> f32 {
    hardware::log2(x) * LOG10_2
}

/// `xʸ`, approximately. It is NaN for a negative `x`, and for `0⁰`.
pub fn pow(x: f32, y: f32) -> f32 {
    hardware::exp2(y * hardware::log2(x))
}
