//! Helpers that synchronise a block of [`THREADS`].

use kernite::prelude::*;

/// The block that these helpers need: more than one warp or wave.
pub const THREADS: usize = 96;

/// Defines `$name(is_writer, value)`, which hands the writer's `value + 1` to the whole block.
///
/// Testing one condition on both sides of a barrier invites rustc to copy the barrier into each
/// branch.
#[macro_export]
macro_rules! define_broadcast {
    ($(#[$attribute:meta])* $visibility:vis fn $name:ident) => {
        /// Hands `value + 1`, of the one thread that `is_writer`, to the whole block.
        $(#[$attribute])*
        $visibility fn $name(is_writer: bool, value: u32) -> u32 {
            let cell = ::kernite::shared!(::kernite::Slot<u32>);
            if is_writer {
                cell.set(value);
            }
            ::kernite::block::sync();
            if is_writer {
                cell.set(cell.get() + 1);
            }
            ::kernite::block::sync();
            cell.get()
        }
    };
}

define_broadcast!(#[inline] pub fn broadcast_inline);
define_broadcast!(#[inline(never)] pub fn broadcast_from_macro);

/// Hands `value + 1`, of the one thread that `is_writer`, to the whole block.
#[inline(never)]
pub fn broadcast(is_writer: bool, value: u32) -> u32 {
    let cell = shared!(Slot<u32>);
    if is_writer {
        cell.set(value);
    }
    block::sync();
    if is_writer {
        cell.set(cell.get() + 1);
    }
    block::sync();
    cell.get()
}

/// Like [`broadcast`], with `change` for the addition.
pub fn broadcast_with<T: kernite::Pod>(is_writer: bool, value: T, change: impl Fn(T) -> T) -> T {
    let cell = shared!(Slot<T>);
    if is_writer {
        cell.set(value);
    }
    block::sync();
    if is_writer {
        cell.set(change(cell.get()));
    }
    block::sync();
    cell.get()
}

/// Returns the `value` of the next thread, or of the first in the last.
#[inline(never)]
pub fn from_next_thread(value: u32) -> u32 {
    let (values, me) = (shared!([Slot<u32>; THREADS]), thread::index().x);
    values[me].set(value);
    block::sync();
    let next = values[(me + 1) % THREADS].get();
    block::sync();
    next
}
