//! The rewrites that are the same for every vendor: a folder for each stage, whose `mod.rs` lists its
//! passes in their order.

/// Runs statements, and writes the IR after each to the folder that `KERNITE_DUMP_IR` names.
macro_rules! passes {
    ($module:expr, $label:expr; $($pass:stmt;)*) => {
        let mut dump = $crate::passes::dump::Dump::new($module, &$label)?;
        $($pass dump.after(stringify!($pass))?;)*
    };
}

mod dump;
pub mod emit;
pub mod import;
pub mod lower;
pub mod optimise;
#[cfg(test)]
pub mod tests;
