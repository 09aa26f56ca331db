//! Kernite's code generator: a rustc command line in, PTX and HSACO or errors out.
//!
//! Not a public interface. `pipeline.rs` names the stages, in order.

mod analysis;
mod driver;
mod frontend;
mod host_image;
mod kernel;
mod llvm;
mod passes;
mod pipeline;
mod support;
mod target;
mod transforms;

pub use driver::child::{build_in_child, serve};
pub use support::cache::digest;
pub use support::invocation::{Invocation, Role};
pub use support::outcome::{
    Call, Compiled, Diagnostic, HostImage, Image, Location, Outcome, Proof, Site,
};
