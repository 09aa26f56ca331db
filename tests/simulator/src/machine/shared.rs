//! A block's shared memory, which its peers reach too, and the `mbarrier`s in it.

use std::collections::BTreeMap;

use super::grid::Launch;
use crate::noise::Noise;

pub struct SharedMemory {
    pub bytes: Vec<u8>,
    /// By address.
    pub barriers: BTreeMap<usize, Mbarrier>,
    pub has_ended: bool,
}

impl SharedMemory {
    pub fn new(launch: &Launch) -> Self {
        let bytes = vec![0; launch.shared.last().map_or(0, |it| it.end() as usize)];
        Self { bytes, barriers: BTreeMap::new(), has_ended: false }
    }

    pub fn start(&mut self, launch: &Launch, noise: &mut Noise) {
        self.has_ended = false;
        self.barriers.clear();
        for variable in &launch.shared {
            noise.fill(&mut self.bytes[variable.start as usize..][..variable.len]);
        }
    }
}

#[derive(Default)]
pub struct Mbarrier {
    /// How many phases are complete.
    pub phase: u64,
    pub arrivals_per_phase: u32,
    pub arrivals: u32,
    /// Those that are expected, less those of `loads`.
    pub missing_bytes: i64,
    /// The address and the bytes of each bulk copy that lands when the phase completes.
    pub loads: Vec<(usize, Vec<u8>)>,
}

impl Mbarrier {
    /// Completes the phase if nothing is missing, and tells whether it did.
    pub fn settle(&mut self, shared: &mut [u8]) -> bool {
        let is_complete = self.arrivals == self.arrivals_per_phase && self.missing_bytes == 0;
        if is_complete {
            (self.phase, self.arrivals) = (self.phase + 1, 0);
            for (to, data) in self.loads.drain(..) {
                shared[to..][..data.len()].copy_from_slice(&data);
            }
        }
        is_complete
    }
}
