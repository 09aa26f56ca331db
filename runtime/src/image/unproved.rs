//! Why a launch gets a kernel's general entry point.

use std::fmt;

use super::registry::{Compiled, Site};

/// Why a launch does not get a proved entry point, from [`Verdict::unproved`](crate::Verdict::unproved).
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unproved {
    /// The kernel has none in this build or on this device, for the reason in the text.
    Absent(&'static str),
    /// The grid has no threads, so nothing runs.
    EmptyGrid,
    /// The registers or the shared memory of the proved entry point allow only this many threads in a block.
    BlockThreads(usize),
    /// It takes the grid to have another shape. One that only uses its global index wants one dimension.
    Shape,
    /// The kernel's only one is for a grid that covers its buffers, or for aligned buffers and rows.
    Fit,
    /// The grid and the arguments do not rule out that one of these fails.
    Checks(Vec<Check>),
    /// An index can pass 2³¹.
    WideIndex,
}

impl fmt::Display for Unproved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent(reason) => f.write_str(reason),
            Self::EmptyGrid => f.write_str("the grid is empty"),
            Self::BlockThreads(most) => {
                write!(f, "the proved entry point has room for {most} threads in a block")
            }
            Self::Shape => f.write_str("the proved entry point is for grids of another shape"),
            Self::Fit => f.write_str("the proved entry point is for a grid that covers the buffers, and for aligned rows"),
            Self::Checks(checks) => {
                let checks = Vec::from_iter(checks.iter().map(Check::to_string)).join(", or ");
                write!(f, "the grid and the arguments do not rule out {checks}")
            }
            Self::WideIndex => f.write_str("an index can pass 2³¹"),
        }
    }
}

/// A place where a kernel can panic. For one inside a library, it is the line that leads there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Check {
    /// The source file.
    pub file: &'static str,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, counted from 1.
    pub column: u32,
    /// The panic's message, in which each value shows as `{}`.
    pub message: &'static str,
}

impl Check {
    /// The checks of these `sites` of `kernel`, in the order of the source.
    pub(crate) fn all(kernel: &Compiled, sites: impl Iterator<Item = u32>) -> Vec<Self> {
        let check = |&Site { message, file, line, column }| Self { file, line, column, message };
        let mut checks = Vec::new();
        for number in sites {
            let callers = kernel.callers.iter().filter(|(site, _)| *site == number);
            let callers = Vec::from_iter(callers.map(|(_, caller)| check(caller)));
            checks.extend(callers.is_empty().then(|| check(&kernel.sites[number as usize])));
            checks.extend(callers);
        }
        checks.sort();
        checks.dedup();
        checks
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column, message } = self;
        write!(f, "\"{message}\" at {file}:{line}:{column}")
    }
}
