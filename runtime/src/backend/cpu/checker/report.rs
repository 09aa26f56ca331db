//! The checker's messages. They hold no address, so that they are the same on each run.

use std::fmt;

use kernite_abi::Caller;

use super::kind::Kind;
use crate::backend::cpu::places::place_of;
use crate::backend::cpu::running::Running;
use crate::backend::cpu::schedule::{Meeting, Stop, WHOLE_WARP};
use crate::{Dim3, Error, ErrorKind};

const BETWEEN_BLOCKS: &str =
    "help: between two blocks, put `grid::sync()`, or use two launches or an atomic";

pub struct Reporter<'a>(pub &'a Running<'a>);

/// An access, with the ranks of its block and its thread.
#[derive(Clone, Copy)]
pub struct Use {
    pub kind: Kind,
    pub at: Caller,
    pub block: usize,
    pub thread: usize,
}

/// Where an access went.
pub enum Place {
    Cell {
        index: usize,
        len: usize,
        is_shared: bool,
    },
    /// Memory that only a raw pointer leads to.
    Unknown,
}

impl Reporter<'_> {
    pub fn race(&self, place: Place, earlier: Use, later: Use) -> Error {
        let warp = |access: Use| access.thread / self.0.options.warp_size();
        let (remedy, fence) = if !earlier.kind.races_in_a_block(later.kind) {
            ("help: `block::scoped` is for an atomic that only one block uses", "grid")
        } else if earlier.block != later.block {
            (BETWEEN_BLOCKS, "grid")
        } else if warp(earlier) == warp(later) {
            ("help: put `block::sync()` or `warp::sync()` between the two", "block")
        } else {
            ("help: put `block::sync()` between the two", "block")
        };
        let mut lines = vec![self.access(earlier), self.access(later), remedy.into()];
        if self.0.image.is_some() {
            lines.push(format!(
                "note: to order the two, the first thread must then write an atomic with `Release` \
                 or after `{fence}::fence()`, and the second first read it with `Acquire` or before \
                 that fence"
            ));
        }
        self.error(format_args!("has a data race on {place}"), &lines)
    }

    /// What stands for a race where atomics run unseen.
    pub fn unseen_order(&self, place: Place, earlier: Use, later: Use) -> Error {
        let doubt = format!("it has a data race on {place} unless they order these accesses");
        self.unseen(&[doubt, self.access(earlier), self.access(later)])
    }

    pub fn unseen_race(&self) -> Error {
        self.unseen(&["they may race with its `Slot`s, or across the scope of a block".into()])
    }

    fn unseen(&self, lines: &[String]) -> Error {
        let message = format!(
            "the checker cannot see the atomics of kernel `{}`, which has no images\n  {}\n  \
             help: rustc reads some doctests from standard input; launch it from a test in a file",
            self.0.launch.name,
            lines.join("\n  "),
        );
        Error::new(ErrorKind::NoImage, message)
    }

    /// All that a run on many cores knows. The run on one that follows it says more.
    pub fn race_between_blocks(&self) -> Error {
        self.error(format_args!("has a data race between two blocks"), &[BETWEEN_BLOCKS.into()])
    }

    pub fn unwritten(&self, place: Place, read: Use) -> Error {
        let help = "help: shared memory starts with arbitrary values in each block";
        self.error(
            format_args!("reads {place}, which nothing has written"),
            &[self.access(read), help.into()],
        )
    }

    pub fn endless_wait(&self, place: Place, read: Use) -> Error {
        let help = "help: a `Slot` cannot signal, and a block cannot wait for a later one";
        self.error(
            format_args!("seems to wait for ever on {place}, which it has read millions of times"),
            &[self.access(read), help.into()],
        )
    }

    pub fn endless_spin(&self, spin: Use) -> Error {
        let help = "help: no thread of its block will change that atomic, and the checker runs \
                    one block at a time, so a block cannot wait for a later one";
        self.error(format_args!("waits for ever on an atomic"), &[self.access(spin), help.into()])
    }

    pub fn out_of_room(&self, bytes: usize) -> Error {
        let message = format!(
            "the checker needs over {bytes} bytes for the releases of kernel `{}`\n  \
             help: check a smaller input, or look for a loop that never ends",
            self.0.launch.name,
        );
        Error::new(ErrorKind::OutOfMemory, message)
    }

    /// `waiting` and `absent` are the ranks of a block and a thread, with where that has stopped.
    pub fn divergence(
        &self,
        waiting: ([usize; 2], Stop),
        absent: ([usize; 2], Option<Stop>),
    ) -> Error {
        let line = |([block, thread], stop): ([usize; 2], Option<Stop>)| {
            let thread = self.thread(block, thread);
            match stop {
                Some(Stop { meeting, at, .. }) => {
                    format!("{thread} waits at the {meeting} at {at}")
                }
                None => format!("{thread} has returned"),
            }
        };
        let meeting = waiting.1.meeting;
        let group = match meeting {
            Meeting::GridBarrier => "grid",
            Meeting::ClusterBarrier => "cluster",
            Meeting::Barrier => "block",
            _ if waiting.1.members == WHOLE_WARP => "warp",
            _ => "group",
        };
        self.error(
            format_args!("has a {meeting} that only some threads reach"),
            &[
                line((waiting.0, Some(waiting.1))),
                line(absent),
                format!("help: every thread of the {group} must make the same call"),
            ],
        )
    }

    fn access(&self, Use { kind, at, block, thread }: Use) -> String {
        let manner = if kind.is_plain() { "" } else { "atomically " };
        let verb = if kind.writes() { "writes" } else { "reads" };
        format!("{} {manner}{verb} it at {at}", self.thread(block, thread))
    }

    fn thread(&self, block: usize, thread: usize) -> String {
        let shape = self.0.launch.shape;
        let place = |rank, size| Dim3::from_u32(place_of(rank, size));
        format!("thread {} of block {}", place(thread, shape.threads), place(block, shape.blocks))
    }

    fn error(&self, headline: fmt::Arguments<'_>, lines: &[String]) -> Error {
        let message =
            format!("kernel `{}` {headline}\n  {}", self.0.launch.name, lines.join("\n  "));
        Error::new(ErrorKind::Hazard, message)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Cell { index, len, is_shared } => {
                let memory = if is_shared { "shared memory" } else { "a buffer" };
                write!(f, "cell {index} of {len} in {memory}")
            }
            Self::Unknown => f.write_str("a cell in global memory"),
        }
    }
}

impl fmt::Display for Meeting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Barrier => "barrier",
            Self::GridBarrier => "grid barrier",
            Self::ClusterBarrier => "cluster barrier",
            Self::WarpBarrier => "warp barrier",
            Self::Shuffle => "shuffle",
            Self::Ballot => "ballot",
            Self::Match => "match",
            Self::Active => "question for the active lanes",
            Self::Pause => "loop",
        })
    }
}
