//! Refuses a kernel that means something else each time that its crate is compiled.
//!
//! The host and the images come from two runs of rustc, and each expands the macros anew. So before
//! an image is first made, the device pass runs once more and must give the same kernel.

use std::collections::HashMap;

use super::job::Job;
use super::{Build, workers};
use crate::Diagnostic;
use crate::pipeline::{self, Program};
use crate::support::failure::{Failure, Result};

/// The errors for those of the `first` program's kernels that a second run changes.
pub(super) fn find_changes(
    build: &Build,
    first: &Program,
    jobs: &[Job],
) -> Result<Vec<Diagnostic>> {
    // An image in the cache came from an earlier compilation, which this one agrees with.
    let new = jobs.iter().filter(|job| job.ready().next().is_none());
    let (kernels, invocation) = (
        Vec::from_iter(new.map(|job| (job.kernel, &job.lowered))),
        build.source.device_pass.invocation,
    );
    if kernels.is_empty() || !invocation.may_use_other_macros() {
        return Ok(Vec::new());
    }
    let second = build.source.import_again(build.folders)?;
    if second.parts == first.parts {
        return Ok(Vec::new());
    }
    // What differs may be of no use to a kernel, like the text of a panic.
    let again: HashMap<_, _> = second.kernels.iter().map(|kernel| (kernel.id, kernel)).collect();
    let results = workers::map(&kernels, |kernel, before| {
        let lowered = again.get(&kernel.id).map(|it| pipeline::lower(&second, it, build.settings));
        let is_same = lowered.transpose()?.is_some_and(|it| it.meaning() == before.meaning());
        if is_same { Ok(()) } else { Err(refusal()) }
    });
    Ok(results.into_iter().filter_map(|result| result.err()).flatten().collect())
}

fn refusal() -> Failure {
    let note = "a procedural macro that it depends on expands differently each time, as one does that \
                draws random numbers, reads the clock or iterates a `HashMap`";
    let help =
        "pass such a value as an argument, or define it as a `const` or a type of another crate";
    Failure::Refused(vec![Diagnostic {
        message: "would differ between the host and the GPU".into(),
        notes: vec![note.into()],
        help: Some(help.into()),
        ..Diagnostic::default()
    }])
}
