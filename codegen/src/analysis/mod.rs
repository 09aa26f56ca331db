//! What the passes ask about IR. Nothing here changes it.

mod calls;
pub mod comparisons;
pub mod constants;
mod instructions;
