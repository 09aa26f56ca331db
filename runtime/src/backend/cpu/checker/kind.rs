//! The kinds of access to a cell, and which of them race unless something orders them.

use kernite_abi::host_image::operation::{IN_BLOCK, WRITES};

use super::handovers::Operation;

/// All but the last can happen at once with others of their kind, in a [crowd](super::crowds).
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Read,
    AtomicRead,
    AtomicWrite,
    /// Through `block::scoped`, and so atomic within its block only.
    ScopedRead,
    ScopedWrite,
    Write,
}

use Kind::*;

pub const CROWDS: [Kind; 5] = [Read, AtomicRead, AtomicWrite, ScopedRead, ScopedWrite];

/// A set of kinds.
#[derive(Clone, Copy, Default)]
pub struct Kinds(u8);

impl Kind {
    #[inline(always)]
    pub fn of(atomic: Operation) -> Self {
        match (atomic.has(IN_BLOCK), atomic.has(WRITES)) {
            (false, false) => AtomicRead,
            (false, true) => AtomicWrite,
            (true, false) => ScopedRead,
            (true, true) => ScopedWrite,
        }
    }

    #[inline(always)]
    pub const fn writes(self) -> bool {
        matches!(self, AtomicWrite | ScopedWrite | Write)
    }

    #[inline(always)]
    pub const fn is_plain(self) -> bool {
        matches!(self, Read | Write)
    }

    pub const fn is_scoped(self) -> bool {
        matches!(self, ScopedRead | ScopedWrite)
    }

    /// Those of `crowds` that an access of this kind can race with.
    #[inline(always)]
    pub fn rivals(self, crowds: Kinds) -> Kinds {
        const RIVALS: [u8; Write as usize + 1] = {
            let (mut rivals, mut pair) = ([0; _], 0);
            while pair < rivals.len() * CROWDS.len() {
                let (own, other) = (pair / CROWDS.len(), CROWDS[pair % CROWDS.len()]);
                let kind = if own < CROWDS.len() { CROWDS[own] } else { Write };
                let is_safe =
                    !kind.races_in_a_block(other) && !kind.is_scoped() && !other.is_scoped();
                if (kind.writes() || other.writes()) && !is_safe {
                    rivals[own] |= 1 << other as u8;
                }
                pair += 1;
            }
            rivals
        };
        Kinds(RIVALS[self as usize] & crowds.0)
    }

    /// Whether a race with a `rival` takes no second block.
    #[inline(always)]
    pub const fn races_in_a_block(self, rival: Self) -> bool {
        self.is_plain() || rival.is_plain()
    }
}

impl Kinds {
    #[inline(always)]
    pub fn add(&mut self, crowd: Kind) {
        self.0 |= 1 << crowd as u8;
    }
}

impl Iterator for Kinds {
    type Item = Kind;

    #[inline(always)]
    fn next(&mut self) -> Option<Kind> {
        if self.0 == 0 {
            return None;
        }
        let kind = CROWDS[self.0.trailing_zeros() as usize];
        self.0 &= self.0 - 1;
        Some(kind)
    }
}
