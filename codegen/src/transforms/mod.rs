//! The rewrites that passes and vendors share.

pub mod checks;
pub mod edits;
pub mod fault_exits;
pub mod libraries;
pub mod signature;
