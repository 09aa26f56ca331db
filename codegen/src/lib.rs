//! Kernite's code generator: a rustc command line in, PTX and HSACO or errors out.
//!
//! Not a public interface. `pipeline.rs` names every step, in order.

mod analysis;
mod driver;
mod failure;
mod frontend;
mod host_image;
mod kernel;
mod llvm;
mod names;
mod outcome;
mod passes;
mod pipeline;
mod target;

pub use driver::cache::digest;
pub use driver::child::{build_in_child, serve};
pub use frontend::invocation::{Invocation, Role};
pub use outcome::{Call, Compiled, Diagnostic, HostImage, Image, Location, Outcome, Site};
