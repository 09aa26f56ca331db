//! Gets the unoptimised bitcode of a crate's kernels and of all that they call.

mod aliases;
pub mod captures;
pub mod device_pass;
pub mod discover;
pub mod gather;
pub mod invocation;
pub mod libraries;
mod parent_cargo;
pub mod parts;
mod replay;
mod rlib;
