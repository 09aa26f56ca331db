//! A rustc command in, unoptimised bitcode and kernel instances out.

pub mod captures;
pub mod device_pass;
pub mod discover;
pub mod libraries;
mod replay;
mod rlib;
pub mod slice;
