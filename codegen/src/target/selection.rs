//! Reads `KERNITE_TARGETS`.

use super::{ISAS, Target};
use crate::support::failure::{Failure, Result};

/// The targets that a build asks for.
#[derive(Default)]
pub struct Selection {
    /// Each kernel must fit these, and has an image for each.
    pub named: Vec<Target>,
    /// Whether each kernel also gets those of the [defaults](super::defaults) that it needs.
    pub has_defaults: bool,
}

impl Selection {
    pub fn parse(list: &str) -> Result<Self> {
        let mut selection = Self::default();
        let names = list.split(|c: char| c == ',' || c == ';' || c.is_whitespace());
        for name in names.filter(|name| !name.is_empty()) {
            let targets = match &*name.to_ascii_lowercase() {
                "default" => {
                    selection.has_defaults = true;
                    continue;
                }
                "native" => installed()?,
                lower => vec![Target::named(lower).ok_or_else(|| unknown(name))?],
            };
            for target in targets {
                if !selection.names(target.processor) {
                    selection.named.push(target);
                }
            }
        }
        selection.has_defaults |= selection.named.is_empty();
        Ok(selection)
    }

    pub fn names(&self, processor: &str) -> bool {
        self.named.iter().any(|target| target.processor == processor)
    }
}

fn unknown(name: &str) -> Failure {
    let known = Vec::from_iter(ISAS.into_iter().flat_map(|isa| isa.processors()));
    let help = format!("the known targets are default, native, {}", known.join(", "));
    Failure::refuse(format!("unknown target `{name}` in KERNITE_TARGETS"), &help)
}

/// The targets of this machine's GPUs. One that Kernite cannot use is no error beside one that it can.
fn installed() -> Result<Vec<Target>> {
    let (mut targets, mut notes) = (Vec::new(), Vec::new());
    for isa in ISAS {
        match isa.installed() {
            Ok(names) => {
                for name in names {
                    match Target::named(&name) {
                        Some(target) => targets.push(target),
                        None => notes.push(format!("there is a {name}, which is not supported")),
                    }
                }
            }
            Err(why) => notes.push(why),
        }
    }
    if !targets.is_empty() {
        return Ok(targets);
    }
    Err(Failure::Refused(vec![crate::Diagnostic {
        message: "KERNITE_TARGETS has `native`, but this machine has no GPU to build for".into(),
        notes,
        help: Some("name the GPU, as in KERNITE_TARGETS=sm_90, or unset the variable".into()),
        ..Default::default()
    }]))
}
