//! Splits the module of a crate with many kernels.
//!
//! Taking a kernel out of a module reads all its symbols, so without this the time would grow with
//! the square of their number.

use std::collections::HashMap;

use super::gather;
use crate::digest;
use crate::kernel::Kernel;
use crate::llvm::{Context, Module};
use crate::support::failure::Result;

const KERNELS_IN_A_PART: usize = 32;

#[derive(PartialEq)]
pub struct Parts {
    bitcode: Vec<Vec<u8>>,
    /// The part of each kernel, by its entry.
    homes: HashMap<String, usize>,
}

impl Parts {
    pub fn split(module: &Module, kernels: &[Kernel]) -> Result<Self> {
        let whole = module.to_bitcode();
        if kernels.len() <= 2 * KERNELS_IN_A_PART {
            return Ok(Self { bitcode: vec![whole], homes: HashMap::new() });
        }
        let (mut bitcode, mut homes) = (Vec::new(), HashMap::new());
        for members in kernels.chunks(KERNELS_IN_A_PART) {
            let context = Context::new();
            let source = context.open_bitcode(&whole)?;
            gather::export(&source, &gather::roots(members));
            let part = source.empty_like();
            part.link(source)?;
            homes.extend(members.iter().map(|kernel| (kernel.entry.clone(), bitcode.len())));
            bitcode.push(part.to_bitcode());
        }
        Ok(Self { bitcode, homes })
    }

    /// Changes with any of the bitcode.
    pub fn digests(&self) -> Vec<u128> {
        self.bitcode.iter().map(|part| digest(part)).collect()
    }

    /// The bitcode of a module with `kernel` and all that it reaches.
    pub fn with(&self, kernel: &Kernel) -> &[u8] {
        &self.bitcode[self.homes.get(&kernel.entry).copied().unwrap_or(0)]
    }
}
