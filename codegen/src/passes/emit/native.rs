//! Gives the named operations their bodies, and refuses assembly that the target does not take.

use crate::llvm::Module;
use crate::passes::lower::native::{MARKER, PREFIX};
use crate::passes::optimise::specialise;
use crate::support::failure::{Failure, Result};
use crate::target::Target;
use crate::transforms::libraries::inline_from;
use crate::{Call, Diagnostic, Site};

/// Gives the named operations their bodies from a vendor's `library`, which few kernels need parsed.
pub fn define(module: &Module, library: &str, target: Target) -> Result<()> {
    if module.functions().iter().any(|it| it.name().starts_with(PREFIX)) {
        inline_from(module, library)?;
        // A body may choose among the processors' instructions.
        specialise::to_target(module, target);
    }
    Ok(())
}

/// Refuses the assembly of another vendor that is left once the branches on the target are gone.
pub fn check_assembly(module: &Module, sites: &[Site], target: Target) -> Result<()> {
    for marker in module.calls_to(MARKER) {
        if marker.operand(0).as_int() != Some(target.isa.facts().assembly as usize) {
            let site = marker.operand(1).as_int().map(|number| sites[number].clone());
            let calls = site.map(|Site { message: caller, location }| Call {
                caller,
                verb: "uses".into(),
                callee: "that assembly".into(),
                location,
            });
            return Err(Failure::Refused(vec![Diagnostic {
                message: format!("reaches another vendor's assembly on {target}"),
                calls: calls.into_iter().collect(),
                help: Some("put it in a `match` on `kernite::target::current()`".into()),
                ..Diagnostic::default()
            }]));
        }
        marker.erase();
    }
    Ok(())
}

/// Makes a back end's complaint about inline assembly the user's error that it is.
pub fn blame_assembly(failure: Failure, target: Target) -> Failure {
    match failure {
        Failure::Internal(complaint) if complaint.contains("inline asm") => {
            Failure::Refused(vec![Diagnostic {
                message: format!("has assembly that {target} does not take"),
                notes: vec![format!("the assembler said: {}", complaint.trim())],
                help: Some("`$0` and so on are the results, and then the inputs".into()),
                ..Diagnostic::default()
            }])
        }
        other => other,
    }
}
