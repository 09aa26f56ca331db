//! A device's memory: buffers, their views, and copies between them.

pub mod allocation;
pub mod buffer;
pub mod managed;
pub mod matrix;
pub mod pinned;
pub mod pointer;
mod reachable;
pub mod reshape;
pub mod slice;
pub mod transfer;
pub mod view;
