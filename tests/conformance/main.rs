//! Each case runs as a kernel and as plain host Rust, and the two must agree.

mod calls;
mod control;
mod floats;
mod integers;
mod layouts;
mod maths;
mod panics;
mod printing;
mod reports;
mod statics;

kernite::embed_kernels!();
