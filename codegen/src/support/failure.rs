//! Why a kernel, or a whole crate, did not compile.

use std::path::Path;

use crate::Diagnostic;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The user's code or settings. Each message follows the kernel's name, if there is a kernel.
    Refused(Vec<Diagnostic>),
    /// A file or a program that the build needs.
    Environment(String),
    /// What a program said that the build ran, and that failed.
    Command(String),
    /// A bug in Kernite or in LLVM.
    Internal(String),
}

impl Failure {
    pub fn refuse(message: String, help: &str) -> Self {
        Self::Refused(vec![Diagnostic {
            message,
            help: Some(help.into()),
            ..Diagnostic::default()
        }])
    }

    /// Makes the failure to `act` on `path`.
    pub fn io(act: &str, path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |error| Self::Environment(format!("cannot {act} {}: {error}", path.display()))
    }

    /// The errors to show, for the kernel with this name and definition or else for the crate.
    pub fn diagnostics(self, kernel: Option<(&str, u64)>) -> Vec<Diagnostic> {
        let failed = |note, help: Option<&str>| Diagnostic {
            message: format!(
                "{}could not be compiled",
                if kernel.is_some() { "" } else { "the kernels " }
            ),
            notes: vec![note],
            help: help.map(String::from),
            ..Diagnostic::default()
        };
        let mut errors = match self {
            Self::Refused(errors) => errors,
            Self::Environment(cause) => vec![failed(cause, None)],
            Self::Internal(cause) | Self::Command(cause) => {
                let help = "this is a bug in Kernite; please report it, with the kernel's source";
                let cause: Vec<_> = cause.lines().take(8).collect();
                vec![failed(
                    format!("the code generator stopped: {}", cause.join("\n")),
                    Some(help),
                )]
            }
        };
        if let Some((name, definition)) = kernel {
            for error in &mut errors {
                error.message = format!("kernel `{name}` {}", error.message);
                error.definition = Some(definition);
            }
        }
        errors
    }
}
