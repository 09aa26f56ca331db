//! Streams, graphs, tables, programs and interop, on every device present.

mod allocations;
mod common;
mod devices;
mod faults;
mod globals;
mod graphs;
mod interop;
mod memory;
mod occupancy;
mod peers;
mod programs;
mod sources;
mod specialize;
mod streams;
mod tables;
mod waits;
