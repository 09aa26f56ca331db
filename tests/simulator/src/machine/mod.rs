//! Runs a launch, a turn at a time.

mod block;
mod calls;
mod cluster;
mod events;
mod grid;
mod lanes;
mod meetings;
mod products;
mod shared;
mod spaces;
mod stores;
mod warp;

pub use self::events::Event;
#[cfg(test)]
pub use self::grid::MAILBOX_BYTES;
pub use self::grid::{Grid, Launch, Progress, World};
pub use self::lanes::{Lanes, Misuse, PendingCopy, Row, Rows, Source, WARP, each_lane, misuse};
pub use self::meetings::Meeting;
pub use self::products::Product;
pub use self::shared::Mbarrier;
pub use self::spaces::{Access, Address, NO_POINTERS};
pub use self::stores::PendingStore;
