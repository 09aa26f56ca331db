//! Products of matrices that are stored by rows, at about the speed of cuBLAS on an H100.
//!
//! A row of each factor must have a multiple of 16 bytes. `docs/tiles.md` explains what the kernels are made of.

pub mod double;
pub mod half;
mod schedule;
pub mod single;
mod transpose;

/// GELU, in the form with `tanh`.
#[inline]
pub fn gelu(x: f32) -> f32 {
    let half = 0.5 * x;
    half + half * kernite::maths::rough_tanh(x * (0.797_884_6 + 0.035_677_41 * x * x))
}
