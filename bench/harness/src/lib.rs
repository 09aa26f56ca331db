//! What the benchmarks that have CUDA C++ twins share.

pub mod data;
pub mod harness;
pub mod report;
pub mod twin;
