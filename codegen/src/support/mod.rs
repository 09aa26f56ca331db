//! What every other part uses: failures, names, files and processes.

pub mod cache;
pub mod failure;
pub mod folders;
pub mod invocation;
pub mod names;
pub mod outcome;
pub mod process;
