//! What kernels call.
//!
//! Everything here is generic or `#[inline]`, so that it arrives with the user's own bitcode.

pub mod async_copy;
pub mod atomic;
pub mod block;
pub mod bytes;
pub mod carve;
pub mod cluster;
mod collective;
pub mod columns;
pub mod device_copy;
pub mod disjoint;
pub mod foreign;
pub mod grid;
#[cfg(feature = "half")]
pub mod half_pair;
pub mod hint;
mod hooks;
pub mod intrinsics;
pub mod mailbox;
pub mod maths;
pub mod matrix;
pub mod native;
pub mod nd_view;
mod operands;
pub mod packet;
pub mod pipeline;
pub mod print;
pub mod rows;
pub mod shared;
pub mod shared_tile;
pub mod slot;
pub mod target;
pub mod tensor_map;
pub mod texture;
pub mod thread;
pub mod warp;
pub mod warpgroup;
