//! What launches, kernels and their parameters do.

mod generics;
mod indices;
mod macros;
