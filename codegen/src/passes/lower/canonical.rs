//! Removes the traces that host code and the build's folder leave in a kernel's IR.
//!
//! Images are cached by that IR, so without this an edit elsewhere would generate them again.

use std::collections::HashSet;

use crate::llvm::{Context, Module};
use crate::support::failure::Result;

/// Puts the variables in the order of their first use. rustc's order counts the host's uses too.
pub fn order_variables(module: &Module) {
    if module.variables().len() < 2 {
        return;
    }
    let (mut named, mut seen) = (Vec::new(), HashSet::new());
    for instruction in module.instructions() {
        instruction.operands().for_each(|operand| operand.collect_symbols(&mut named));
    }
    let mut next = 0;
    while let Some(&symbol) = named.get(next) {
        if symbol.is_variable() && seen.insert(symbol) {
            symbol.initializer().inspect(|value| value.collect_symbols(&mut named));
        }
        next += 1;
    }
    named.retain(|symbol| seen.remove(symbol));
    named.into_iter().for_each(|variable| module.move_to_end(variable));
}

/// The bitcode of `module`, without the names of its alias scopes, which hold symbols' hashes.
pub fn bitcode(module: &Module) -> Result<Vec<u8>> {
    let text = module.to_string();
    let (code, metadata) = text.split_at(text.find("\n!").unwrap_or(text.len()));
    let mut text = code.to_owned();
    for line in metadata.lines() {
        match line.split_once(", !\"").filter(|(head, _)| head.contains("= distinct !{")) {
            Some((head, _)) => text.extend([head, "}\n"]),
            None => text.extend([line, "\n"]),
        }
    }
    // A context also writes out the kinds of metadata that it has ever read.
    Ok(Context::new().parse_text(&text)?.to_bitcode())
}
