//! The rewrites that passes and vendors share.

pub mod block_memory;
mod builder;
pub mod call_sites;
pub mod checks;
pub mod edits;
pub mod fault_exits;
pub mod latches;
pub mod libraries;
pub mod pointer_chains;
pub mod signature;
pub mod slots;
