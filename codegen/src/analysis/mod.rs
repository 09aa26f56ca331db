//! What the passes ask about IR. Nothing here changes it.

pub mod arithmetic;
pub mod calls;
pub mod ceilings;
pub mod comparisons;
pub mod constants;
pub mod declarations;
pub mod divergence;
pub mod dominance;
pub mod findings;
pub mod flow;
mod graphs;
mod instructions;
pub mod lines;
pub mod loops;
pub mod maths;
pub mod origins;
pub mod panic_messages;
pub mod panics;
pub mod polynomials;
pub mod ranges;
pub mod references;
pub mod sites;
