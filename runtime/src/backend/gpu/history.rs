//! Which streams have used which parts of one allocation.

use crate::backend::{Access, Placement, StreamId};

/// Past this many uses, those of one stream merge, which can only add waits.
const MAX_USES: usize = 64;

/// How many operations after a handover between streams are expected to lead to another.
const HANDOVER_MEMORY: u8 = 8;

#[derive(Clone, Copy)]
pub struct Use {
    pub access: Access,
    pub stream: StreamId,
    /// The operation's number in its stream.
    pub tick: u64,
}

/// The uses that a new one may have to wait for, the latest last.
pub struct History {
    uses: Vec<Use>,
    handover_countdown: u8,
    pub placement: Placement,
    pub is_in_foreign_graph: bool,
}

impl History {
    pub fn new(placement: Placement) -> Self {
        Self {
            uses: Vec::with_capacity(4),
            handover_countdown: 0,
            placement,
            is_in_foreign_graph: false,
        }
    }

    pub fn clear(&mut self) {
        self.uses.clear();
        self.handover_countdown = 0;
    }

    #[inline]
    pub fn conflicts(&self, access: Access) -> impl DoubleEndedIterator<Item = Use> {
        self.uses.iter().copied().filter(move |earlier| earlier.access.conflicts_with(&access))
    }

    #[inline]
    pub fn uses(&self) -> &[Use] {
        &self.uses
    }

    /// Notes that one stream had to wait for another.
    pub fn note_handover(&mut self) {
        self.handover_countdown = HANDOVER_MEMORY;
    }

    /// Adds a use that comes after its conflicts. Returns whether another stream may well need it.
    #[inline]
    pub fn add(&mut self, new: Use) -> bool {
        match self.uses.last_mut() {
            Some(last) if last.stream == new.stream && last.access == new.access => {
                last.tick = new.tick
            }
            _ => self.insert(new),
        }
        self.handover_countdown = self.handover_countdown.saturating_sub(1);
        self.handover_countdown > 0
    }

    fn insert(&mut self, new: Use) {
        // Whatever would have to wait for a use that goes also waits for the new one.
        self.uses.retain(|Use { access, stream, .. }| {
            let covered = new.access.address <= access.address && access.end() <= new.access.end();
            !(covered && (new.access.writes || (!access.writes && *stream == new.stream)))
        });
        if self.uses.len() >= MAX_USES {
            self.merge();
        }
        self.uses.push(new);
    }

    /// Leaves one read and one write for each stream.
    #[cold]
    fn merge(&mut self) {
        let group = |entry: &Use| (entry.stream, entry.access.writes);
        self.uses.sort_unstable_by_key(group);
        self.uses.dedup_by(|gone, kept| {
            let merges = group(gone) == group(kept);
            if merges {
                let (a, b) = (gone.access, &mut kept.access);
                let end = a.end().max(b.end());
                b.address = a.address.min(b.address);
                b.bytes = end - b.address;
                kept.tick = kept.tick.max(gone.tick);
            }
            merges
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn access(address: usize, bytes: usize, writes: bool) -> Access {
        Access { allocation: 0, address, bytes, writes, retained: false, is_buffer: true }
    }

    fn blockers(history: &History, access: Access) -> Vec<(StreamId, u64)> {
        history.conflicts(access).map(|earlier| (earlier.stream, earlier.tick)).collect()
    }

    #[test]
    fn a_write_waits_for_every_reader_and_a_read_for_the_writer() {
        let mut history = History::new(Placement::Device);
        for (stream, writes) in [(0, true), (1, false), (2, false), (0, false)] {
            history.add(Use { access: access(0, 8, writes), stream, tick: 1 + u64::from(!writes) });
        }
        assert_eq!(blockers(&history, access(4, 1, false)), [(0, 1)]);
        assert_eq!(blockers(&history, access(4, 1, true)), [(0, 1), (1, 2), (2, 2), (0, 2)]);
        assert_eq!(blockers(&history, access(8, 8, true)), []);
    }

    #[test]
    fn merging_forgets_no_use() {
        let mut history = History::new(Placement::Device);
        for n in 0..1000 {
            history.add(Use { access: access(n, 1, true), stream: n % 3, tick: n as u64 });
        }
        assert!(history.uses.len() <= MAX_USES);
        for n in 0..1000 {
            let blockers = blockers(&history, access(n, 1, false));
            assert!(blockers.iter().any(|&(stream, tick)| stream == n % 3 && tick >= n as u64));
        }
    }
}
