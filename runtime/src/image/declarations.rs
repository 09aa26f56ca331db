//! Checks that the images were built for the layouts that the host has.
//!
//! A crate is compiled once for each, and a macro of another crate may not expand alike both times.

use std::any::TypeId;
use std::collections::HashSet;
use std::sync::LazyLock;

use kernite_abi::{DECLARATION_MARKER, Declaration, Descriptor, Fingerprint};

use super::registry::{self, Compiled};
use crate::{Error, ErrorKind, Result};

/// A type or a constant, as the host has it.
pub struct Declared(pub Declaration);

inventory::collect!(Declared);

/// Describes `T`, whose fields have the types `Parts` and whose words have the hash `digest`.
pub const fn declare<T: 'static, Parts: 'static>(name: &'static str, digest: u64) -> Declaration {
    let fingerprint = fingerprint::<T, (T, Parts)>(digest);
    Declaration { marker: DECLARATION_MARKER, name, fingerprint }
}

pub(crate) const fn fingerprint<T, Parts: 'static>(digest: u64) -> Fingerprint {
    Fingerprint {
        types: TypeId::of::<Parts>(),
        digest,
        size: size_of::<T>(),
        align: align_of::<T>(),
    }
}

/// Refuses a kernel whose images would misread its arguments, its elements or a constant.
pub(crate) fn check(descriptor: &Descriptor, compiled: &Compiled) -> Result<()> {
    static MISMATCH: LazyLock<Option<&str>> = LazyLock::new(|| {
        let on_host = || inventory::iter::<Declared>().map(|declared| &declared.0);
        let layouts: HashSet<_> = on_host().map(|it| it.fingerprint.to_bytes()).collect();
        let unmatched = registry::declarations().filter(|(_, layout)| !layouts.contains(layout));
        // A linker may have left out the host's record, with the rest of an unused object file.
        unmatched.map(|&(name, _)| name).find(|&name| on_host().any(|it| it.name == name))
    });
    let what = match *MISMATCH {
        Some(path) => format!("`{}`", path.rsplit("::").next().unwrap_or(path)),
        None if descriptor.signature.to_bytes() != compiled.signature => {
            "one of its parameters".into()
        }
        None => return Ok(()),
    };
    let message = format!(
        "cannot launch `{}`: {what} has one layout on the host and another in the images, because \
         a procedural macro expands differently each time; sort what it takes from a `HashMap`, \
         or move its use to another crate",
        compiled.name
    );
    Err(Error::new(ErrorKind::NoImage, message))
}
