//! A launch, and the clusters of it that are resident.

use std::collections::VecDeque;
use std::sync::Arc;

use super::cluster::Cluster;
use super::lanes::WARP;
use crate::link::{Entry, Extent, Module};
use crate::memory::Memory;
use crate::noise::Noise;

pub struct Launch {
    pub module: Arc<Module>,
    pub entry: usize,
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    /// The parameter space, by address.
    pub parameters: Vec<u8>,
    /// The variables in shared memory. The last is the dynamic one.
    pub shared: Vec<Extent>,
    /// The local memory of a thread.
    pub stack_bytes: usize,
    /// How many blocks the device holds at once.
    pub resident_blocks: usize,
}

impl Launch {
    pub fn entry(&self) -> &Entry {
        &self.module.entries[self.entry]
    }

    pub fn block_threads(&self) -> usize {
        self.threads.iter().product::<u32>() as usize
    }

    pub fn cluster_blocks(&self) -> usize {
        self.entry().cluster.iter().product::<u32>() as usize
    }

    pub fn thread_index(&self, rank: usize) -> [u32; 3] {
        coordinates(rank as u64, self.threads)
    }

    /// For a Rust kernel, whether a thread has panicked. Only that excuses it from meeting the others.
    /// It says so in the first word of the mailbox, which is the first parameter.
    pub fn has_panicked(&self, memory: &Memory) -> Option<bool> {
        let first = self.entry().parameters.first().filter(|first| first.len == 8)?;
        let mailbox = u64::from_le_bytes(*self.parameters[first.start as usize..].first_chunk()?);
        let region = memory.region(mailbox, 4, None).ok().filter(|it| it.len == MAILBOX_BYTES)?;
        // SAFETY: the region holds the word.
        Some(unsafe { region.pointer(mailbox, 0).cast::<u32>().read_unaligned() } != 0)
    }
}

/// The size of the runtime's mailbox, by which the simulator knows one.
pub const MAILBOX_BYTES: usize = (1 << 20) + 136;

/// What outlasts a launch.
pub struct World<'a> {
    pub memory: &'a Memory,
    pub noise: &'a mut Noise,
    pub clock: &'a mut u64,
    /// Whether anything has happened that another thread could be waiting for.
    pub has_changed: bool,
}

pub enum Progress {
    Done,
    Some,
    /// This many warps have only polled memory. The closure tells where.
    None(u32, Box<dyn FnOnce() -> String>),
}

pub struct Grid {
    launch: Arc<Launch>,
    started: u64,
    resident: VecDeque<Cluster>,
    /// A finished cluster, whose memory the next one takes.
    spare: Option<Cluster>,
}

impl Grid {
    pub fn new(launch: Arc<Launch>) -> Self {
        Self { launch, started: 0, resident: VecDeque::new(), spare: None }
    }

    /// Gives a turn to one cluster. Clusters start in order, and while there is room none waits for an
    /// earlier one to end.
    pub fn advance(&mut self, world: &mut World<'_>) -> Result<Progress, String> {
        let (launch, size) = (&self.launch, self.launch.cluster_blocks());
        let clusters =
            std::array::from_fn(|axis| launch.blocks[axis] / launch.entry().cluster[axis]);
        let total: u64 = clusters.into_iter().map(u64::from).product();
        let has_room = self.resident.len() < (launch.resident_blocks / size).max(1);
        let mut cluster = if self.started < total && has_room {
            let mut cluster = self.spare.take().unwrap_or_else(|| Cluster::new(launch));
            cluster.start(coordinates(self.started, clusters), launch, world.noise);
            self.started += 1;
            cluster
        } else {
            self.resident.pop_front().expect("the grid is not done")
        };
        if cluster.run(launch, world)? {
            self.spare = Some(cluster);
            let is_done = self.started == total && self.resident.is_empty();
            return Ok(if is_done { Progress::Done } else { Progress::Some });
        }
        let poller = cluster.poller().filter(|_| !world.has_changed);
        self.resident.push_back(cluster);
        Ok(poller.map_or(Progress::Some, |position| {
            let (launch, cause) =
                (launch.clone(), "deadlock: threads wait for memory that nothing will write");
            let warps = (size * launch.block_threads().div_ceil(WARP)) as u32;
            Progress::None(warps, Box::new(move || position.report(&launch, cause)))
        }))
    }
}

/// Where a thread is.
pub struct Position {
    pub block: [u32; 3],
    pub rank: usize,
    pub line: u32,
}

impl Position {
    pub fn report(&self, launch: &Launch, cause: &str) -> String {
        let (block, thread) = (self.block, launch.thread_index(self.rank));
        let (kernel, quote) = (&launch.entry().name, launch.module.quote(self.line));
        format!("{cause}\n  kernel `{kernel}`, block {block:?}, thread {thread:?}\n  {quote}")
    }
}

pub fn coordinates(rank: u64, sizes: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = sizes.map(u64::from);
    [rank % x, rank / x % y, rank / x / y].map(|it| it as u32)
}
