//! Refuses a closure argument that holds a host pointer.
//!
//! `Copy + Send + Sync + 'static` still admits a leaked reference or a function pointer, and only
//! full debug info tells what a closure holds. So the device pass runs again, where that is needed.

use kernite_abi::IdBytes;

use super::device_pass::{DebugInfo, DevicePass};
use crate::Diagnostic;
use crate::kernel::Kernel;
use crate::llvm::{Context, Metadata};
use crate::support::failure::{Failure, Result};
use crate::support::{cache, names};

pub fn find_pointers(kernels: &[Kernel], device_pass: &DevicePass) -> Result<Vec<Diagnostic>> {
    // An instance's identity covers the types that it captures, but not their fields.
    let entry = device_pass.folder.join("plain-captures");
    let known: Vec<IdBytes> = cache::load(&entry, "").unwrap_or_default();
    if kernels.iter().all(|kernel| kernel.closures.is_none() || known.contains(&kernel.id)) {
        return Ok(Vec::new());
    }
    let context = Context::new();
    let module = context.parse_bitcode(&device_pass.run(DebugInfo::Types)?)?;
    let (mut errors, mut plain) = (Vec::new(), Vec::new());
    for kernel in kernels {
        let Some(symbol) = &kernel.closures else { continue };
        let closures =
            module.function(symbol).and_then(|it| it.first_parameter_type()?.base_type());
        let closures =
            closures.ok_or_else(|| Failure::Internal("a closure has no debug info".into()))?;
        if is_plain(closures) {
            plain.push(kernel.id);
        }
        let mut closures = closures.members().into_iter().filter_map(Metadata::base_type);
        if let Some(error) = closures.find_map(|closure| refusal(kernel, closure)) {
            let name = names::last(&kernel.path);
            errors.extend(
                Failure::Refused(vec![error]).diagnostics(Some((&name, kernel.definition))),
            );
        }
    }
    cache::store(&entry, "", &plain).map(|()| errors)
}

/// Whether a type is made of nothing but numbers, arrays, tuples and closures. Others are in a module.
fn is_plain(ty: Metadata) -> bool {
    let is_closure = ty.name().is_some_and(|name| name.starts_with("{closure_env"));
    let members = ty.members().into_iter().filter_map(Metadata::base_type);
    ty.pointer_bits().is_none()
        && (is_closure || ty.scopes().count() == 1)
        && members.chain(ty.base_type()).all(is_plain)
}

fn refusal(kernel: &Kernel, closure: Metadata) -> Option<Diagnostic> {
    let pointer = pointer_in(closure)?;
    let names = Vec::from_iter(closure.scopes().map_while(Metadata::name));
    let path = Vec::from_iter(names.into_iter().rev()).join("::");
    let owner = path.split_once("::{closure_env").filter(|_| !path.starts_with(['&', '*']));
    let capture = closure.members().into_iter().find(|&it| pointer_in(it).is_some());
    let (message, note, help) = if let (Some((owner, _)), Some(capture)) = (owner, capture) {
        let capture =
            capture.name().unwrap_or_default().trim_start_matches("_ref__").replace("__", ".");
        (
            format!("is given a closure that captures `{capture}`, which points to host memory"),
            format!("that closure is in `{owner}`, and holds a `{pointer}`"),
            "capture plain values with `move`, and pass arrays in a buffer",
        )
    } else {
        (
            "is given a pointer to the host's code or memory in place of a closure".into(),
            format!("a launch of `{}` passes a `{pointer}`", kernel.path),
            "pass the function or the closure itself",
        )
    };
    Some(Diagnostic {
        message,
        notes: vec![note],
        help: Some(help.into()),
        ..Diagnostic::default()
    })
}

/// The name of a pointer type anywhere inside a type or a member.
fn pointer_in(node: Metadata) -> Option<String> {
    let name = node.name().unwrap_or_default();
    if let Some(bits) = node.pointer_bits() {
        return (bits > 0).then_some(name);
    }
    let inner = node.base_type().into_iter().chain(node.members()).find_map(pointer_in)?;
    // A slice or a `dyn` is a struct that has the reference's name.
    Some(if name.starts_with(['&', '*']) { name } else { inner })
}
