//! Finds the layouts that a crate records for the host to check.

use std::mem::offset_of;

use kernite_abi::{DECLARATION_MARKER, Declaration, FingerprintBytes};

use crate::llvm::Module;

/// The name and the layout of each type and constant that `module` declares.
pub fn read(module: &Module) -> Vec<(String, FingerprintBytes)> {
    let read = |variable| {
        let record = module.marked(variable, DECLARATION_MARKER)?;
        let name = record.text(module, offset_of!(Declaration, name))?;
        Some((name, record.array(offset_of!(Declaration, fingerprint))))
    };
    module.variables().into_iter().filter_map(read).collect()
}
