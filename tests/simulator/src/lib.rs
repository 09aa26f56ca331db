//! Stands in for NVIDIA's driver, and runs PTX on the CPU as the PTX manual defines it.
//!
//! `syntax` reads an image and `link` places its variables and registers. `instructions` turns each
//! statement into a closure over a warp's lanes, which `machine` runs when `driver` says so.
//! `docs/simulator.md` is the manual.

mod driver;
mod instructions;
mod link;
mod machine;
mod memory;
mod noise;
mod settings;
mod syntax;
mod tensor_map;
#[cfg(test)]
mod tests;
mod texture;
mod types;
