//! Refuses a closure argument that holds a host pointer.
//!
//! `Copy + Send + Sync + 'static` still admits a leaked reference or a function pointer, and only
//! full debug info tells what a closure holds. So the device pass runs again, where that is needed.

use super::device_pass::{DebugInfo, DevicePass};
use crate::failure::{Failure, Result};
use crate::kernel::Kernel;
use crate::llvm::{Context, Metadata};
use crate::{Diagnostic, names};

pub fn find_pointers(kernels: &[Kernel], device_pass: &DevicePass) -> Result<Vec<Diagnostic>> {
    if kernels.iter().all(|kernel| kernel.closures.is_none()) {
        return Ok(Vec::new());
    }
    let context = Context::new();
    let module =
        context.parse_bitcode(&device_pass.run(DebugInfo::Types)?.map_err(Failure::Internal)?)?;
    let mut errors = Vec::new();
    for kernel in kernels {
        let Some(symbol) = &kernel.closures else { continue };
        let closures =
            module.function(symbol).and_then(|it| it.first_parameter_type()?.base_type());
        let closures =
            closures.ok_or_else(|| Failure::Internal("a closure has no debug info".into()))?;
        let captures = closures
            .members()
            .into_iter()
            .filter_map(Metadata::base_type)
            .flat_map(Metadata::members);
        if let Some((capture, pointer)) =
            captures.into_iter().find_map(|it| Some((it, pointer_in(it)?)))
        {
            let [capture, pointer] = [capture, pointer].map(|node| node.name().unwrap_or_default());
            let capture = capture.trim_start_matches("_ref__").replace("__", ".");
            let error = Diagnostic {
                message: format!(
                    "is given a closure that captures `{capture}`, which points to host memory"
                ),
                notes: vec![format!("the closure of `{}` holds a `{pointer}`", kernel.path)],
                help: Some("capture plain values with `move`, and pass arrays in a buffer".into()),
                ..Diagnostic::default()
            };
            let name = names::last(&kernel.path);
            errors.extend(
                Failure::Refused(vec![error]).diagnostics(Some((&name, kernel.definition))),
            );
        }
    }
    Ok(errors)
}

/// A pointer type anywhere inside a type or a member.
fn pointer_in(node: Metadata) -> Option<Metadata> {
    if node.is_pointer_type() {
        return node.has_bits().then_some(node);
    }
    node.base_type().into_iter().chain(node.members()).find_map(pointer_in)
}
