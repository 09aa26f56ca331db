//! Runs a launch, a turn at a time.

mod block;
mod calls;
mod grid;
mod lanes;
mod meetings;
mod spaces;
mod warp;

#[cfg(test)]
pub use self::grid::MAILBOX_BYTES;
pub use self::grid::{Grid, Launch, Progress, World};
pub use self::lanes::{Lanes, Misuse, PendingCopy, Row, Rows, Source, WARP, each_lane, misuse};
pub use self::meetings::Meeting;
pub use self::spaces::{Access, Address, NO_POINTERS};
