//! What launches, kernels and their parameters do.

mod indices;
