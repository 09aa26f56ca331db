//! Writes random kernels from the templates in `grammar/`.
//!
//! Each seed turns on a few features, so that a kernel is small and uses each of them often. The
//! templates keep every kernel free of races and of panics but those of `probe`, whatever fills
//! their holes. A kernel therefore stays a valid test as it shrinks.

mod grammar;
mod plan;
mod program;
mod search;
mod tree;
mod types;
mod writer;

pub use program::{Program, source_file};
pub use search::shrink;
