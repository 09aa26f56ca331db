//! Removes hashes and other names, so that only a change of meaning changes the IR.
//!
//! Images are cached by that IR. PTX also takes few of the characters in Rust's symbols.

use crate::llvm::{BasicValue, Module, Value};
use crate::support::failure::Result;
use crate::support::names;

pub fn strip(module: &Module) -> Result<()> {
    module.run("globaldce")?;
    let mut own = module.symbols();
    own.retain(|symbol| symbol.is_internal());
    let labels: Vec<_> = own.iter().map(|&symbol| label(symbol)).collect();
    module.run("strip-nondebug")?;
    for (index, (symbol, label)) in own.into_iter().zip(labels).enumerate() {
        symbol.set_name(&format!("k{index}_{label}"));
    }
    Ok(())
}

fn label(symbol: Value) -> String {
    if symbol.is_function() {
        names::plain(&names::short(&names::path(&symbol.name())))
    } else {
        "data".into()
    }
}
