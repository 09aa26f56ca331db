//! The machine that is simulated.

use std::env;
use std::str::FromStr;

pub const MULTIPROCESSORS: usize = 4;
pub const MEMORY_BYTES: usize = 8 << 30;
pub const MAX_BLOCK_THREADS: usize = 1024;
/// What a block may have without asking for more.
pub const DEFAULT_SHARED_BYTES: usize = 48 << 10;

pub struct Settings {
    pub devices: Vec<Processor>,
    pub seed: u64,
    /// After this many turns of warps that only poll memory, nothing will ever happen.
    pub patience: u32,
}

impl Settings {
    pub fn from_environment() -> Result<Self, String> {
        let read = |name, default: &str| {
            env::var(name).ok().filter(|value| !value.is_empty()).unwrap_or_else(|| default.into())
        };
        let devices = read("KERNITE_SIMULATOR_DEVICES", "sm_90");
        let seed = read("KERNITE_SIMULATOR_SEED", "0");
        Ok(Self {
            devices: devices.split(',').map(str::parse).collect::<Result<_, _>>()?,
            seed: seed
                .parse()
                .map_err(|_| format!("KERNITE_SIMULATOR_SEED is `{seed}`; expected a number"))?,
            patience: 1 << 19,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Processor {
    /// The 90 of `sm_90`.
    pub capability: u32,
    pub max_shared_bytes: usize,
    resident_threads: usize,
    resident_blocks: usize,
}

impl FromStr for Processor {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let (capability, shared_kib, resident_threads, resident_blocks) = match name.trim() {
            "sm_70" => (70, 96, 2048, 32),
            "sm_75" => (75, 64, 1024, 16),
            "sm_80" => (80, 163, 2048, 32),
            "sm_90" => (90, 227, 2048, 32),
            _ => {
                let expected = "expected sm_70, sm_75, sm_80 or sm_90";
                return Err(format!("KERNITE_SIMULATOR_DEVICES has `{name}`; {expected}"));
            }
        };
        let max_shared_bytes = shared_kib << 10;
        Ok(Self { capability, max_shared_bytes, resident_threads, resident_blocks })
    }
}

impl Processor {
    /// How many such blocks a multiprocessor holds at once.
    pub fn occupancy(self, threads: usize, shared_bytes: usize) -> usize {
        let by_threads = self.resident_threads / threads.max(1).next_multiple_of(32);
        self.resident_blocks.min(by_threads).min(self.max_shared_bytes / shared_bytes.max(1))
    }
}
