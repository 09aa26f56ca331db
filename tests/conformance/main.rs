//! Each case runs as a kernel and as plain host Rust, and the two must agree.

mod addresses;
mod amdgpu;
mod arrays;
mod calls;
mod cold;
mod control;
mod copies;
mod floats;
mod indices;
mod integers;
mod layouts;
mod local_atomics;
mod loops;
mod maths;
mod narrowing;
mod nvptx;
mod panics;
mod printing;
mod products;
mod ptxas;
mod reports;
mod shared_arrays;
mod spaces;
mod spirv;
mod staged_stores;
mod statics;
mod walks;

kernite::embed_kernels!();
