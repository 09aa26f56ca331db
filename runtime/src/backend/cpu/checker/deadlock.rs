//! Finds a block whose threads will spin on atomics for ever.
//!
//! No count of reads would show that, as a long search may poll a flag. So the threads must all
//! come back to registers and stacks that they have had, and the memory must stay as it is.

use std::collections::HashSet;
use std::ops::Range;
use std::ptr::with_exposed_provenance;

/// Looking is slow, so it happens for so many rounds from each power of it. A round is a pause for
/// each thread.
const ROUNDS: usize = 12;

/// A thread that has more on its stack is not looked at.
const MAX_STACK_BYTES: usize = 256 << 10;

/// What a block has done since anything happened but that a thread paused after an atomic.
#[derive(Default)]
pub struct Deadlock {
    pauses: usize,
    /// The pauses that threads have asked for since one wrote an atomic.
    pub idle_turns: usize,
    /// Hashes of the threads' stacks.
    seen: HashSet<u64>,
    /// The pauses in a row that have shown nothing new.
    repeats: usize,
    memory: u64,
}

impl Deadlock {
    /// Notes that the block gets on, or may.
    #[inline]
    pub fn rule_out(&mut self) {
        (self.pauses, self.idle_turns) = (0, 0);
    }

    /// Notes that one of so many `threads` asks to pause, and returns whether all have for a while.
    pub fn is_likely(&mut self, threads: usize) -> bool {
        self.idle_turns += 1;
        self.idle_turns > ROUNDS * threads
    }

    /// Notes that one of so many `threads` pauses, and returns whether none will ever get on.
    ///
    /// # Safety
    ///
    /// `stack` and `memory` must be live, and in no use on another core.
    pub unsafe fn is_certain(
        &mut self,
        threads: usize,
        (thread, stack): (usize, Range<usize>),
        memory: impl Iterator<Item = Range<usize>>,
    ) -> bool {
        self.pauses += 1;
        let round = self.pauses / threads;
        let is_time = round >= ROUNDS && round - ROUNDS.pow(round.ilog(ROUNDS)) < ROUNDS;
        if !is_time || stack.len() > MAX_STACK_BYTES {
            self.seen.clear();
            return false;
        }
        // SAFETY: the caller's contract is the same.
        let add = |hash, addresses| unsafe { add_to_hash(hash, addresses) };
        self.repeats =
            if self.seen.insert(add(thread as u64, stack)) { 0 } else { self.repeats + 1 };
        if self.repeats == threads {
            self.memory = memory.fold(0, add);
            return false;
        }
        self.repeats == 3 * threads && self.memory == memory.fold(0, add)
    }
}

/// # Safety
///
/// The bytes must be live, and in no use on another core.
unsafe fn add_to_hash(hash: u64, addresses: Range<usize>) -> u64 {
    addresses.fold(!hash, |hash, address| {
        // SAFETY: the caller vouches for the byte. A volatile read takes padding as it is.
        let byte = unsafe { with_exposed_provenance::<u8>(address).read_volatile() };
        (hash.rotate_left(23) ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}
