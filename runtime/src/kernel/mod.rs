//! What kernels call.
//!
//! Everything here is generic or `#[inline]`, so that it arrives with the user's own bitcode.

pub mod atomic;
pub mod block;
pub mod dim;
pub mod disjoint;
pub mod grid;
pub mod intrinsics;
pub mod mailbox;
pub mod print;
pub mod shared;
pub mod slot;
pub mod thread;
