//! Streams, graphs, tables, programs and interop, on every device present.

mod adoption;
mod allocations;
mod captures;
mod common;
mod contexts;
mod cooperation;
mod devices;
mod faults;
mod globals;
mod graphs;
mod interop;
mod managed;
mod memory;
mod occupancy;
mod opencl;
mod peers;
mod programs;
mod sources;
mod specialize;
mod stacks;
mod streams;
mod tables;
mod textures;
mod tuning;
mod waits;
