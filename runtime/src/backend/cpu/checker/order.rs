//! What program order and barriers put before the running thread's next access.
//!
//! Threads run one at a time, so one clock serves them all. It ticks at each barrier and release,
//! and a barrier need only note the time before which everything is ordered.

use kernite_abi::MAX_BLOCK_THREADS;

const TICK: u64 = MAX_BLOCK_THREADS as u64;

/// A time, plus the rank in its block of the thread that acted then. The default is never.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(u64);

impl Stamp {
    /// Later than the default, and earlier than any access.
    pub const FIRST: Self = Self(1);

    /// Later than any access.
    pub const LAST: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn thread(self) -> usize {
        (self.0 % TICK) as usize
    }
}

pub struct Order {
    now: Stamp,
    warp_shift: u32,
    /// When each block so far began, or went on after a barrier of the grid, and its rank.
    block_starts: Vec<(Stamp, usize)>,
    block_start: Stamp,
    /// When the running block, or its cluster, first began.
    block_birth: Stamp,
    grid_barrier: Stamp,
    /// When the running cluster began, if the kernel has clusters.
    cluster_start: Option<Stamp>,
    /// The running block's last barrier, and that of each of its warps.
    block_barrier: Stamp,
    warp_barriers: Vec<Stamp>,
}

/// What program order and barriers had put before a thread, when it released.
#[derive(Clone, Copy)]
pub struct Past {
    pub end: Stamp,
    pub block_start: Stamp,
    pub block_barrier: Stamp,
    pub warp_barrier: Stamp,
}

impl Order {
    pub fn new(threads: usize, warp_size: usize) -> Self {
        Self {
            now: Stamp::default(),
            warp_shift: warp_size.ilog2(),
            block_starts: Vec::new(),
            block_start: Stamp::default(),
            block_birth: Stamp::default(),
            grid_barrier: Stamp::default(),
            cluster_start: None,
            block_barrier: Stamp::default(),
            warp_barriers: vec![Stamp::default(); threads.div_ceil(warp_size)],
        }
    }

    #[inline(always)]
    fn tick(&mut self) -> Stamp {
        self.now.0 += TICK;
        self.now
    }

    /// The stamp of an access that `thread` makes now.
    #[inline(always)]
    pub fn stamp(&self, thread: usize) -> Stamp {
        Stamp(self.now.0 + thread as u64)
    }

    pub fn begin_block(&mut self, rank: usize) {
        self.block_start = self.tick();
        self.block_starts.push((self.block_start, rank));
        self.block_birth = self.cluster_start.unwrap_or(self.block_start);
    }

    pub fn begin_cluster(&mut self) {
        self.cluster_start = Some(self.tick());
    }

    #[inline(always)]
    pub fn has_clusters(&self) -> bool {
        self.cluster_start.is_some()
    }

    /// The time before which the accesses to shared memory were to other copies, or are all ordered.
    #[inline(always)]
    pub fn shared_start(&self) -> Stamp {
        self.cluster_start.unwrap_or(self.block_start)
    }

    /// After a barrier of the grid. Its blocks began in order.
    pub fn resume_block(&mut self, rank: usize) {
        self.begin_block(rank);
        self.block_birth = self.cluster_start.unwrap_or_else(|| self.block_starts[rank].0);
    }

    #[inline(always)]
    pub fn block_birth(&self) -> Stamp {
        self.block_birth
    }

    #[inline(always)]
    pub fn block_start(&self) -> Stamp {
        self.block_start
    }

    /// The rank of the running block.
    pub fn block(&self) -> usize {
        self.block_of(self.now)
    }

    /// The rank of the block that made an access.
    pub fn block_of(&self, stamp: Stamp) -> usize {
        self.block_starts[self.block_starts.partition_point(|&(start, _)| start <= stamp) - 1].1
    }

    /// The number in its block of the warp that made an access.
    #[inline(always)]
    pub fn warp_of(&self, stamp: Stamp) -> usize {
        stamp.thread() >> self.warp_shift
    }

    pub fn grid_barrier(&mut self) {
        self.grid_barrier = self.tick();
    }

    /// The time before which each access precedes all that any thread does now.
    #[inline(always)]
    pub fn settled(&self) -> Stamp {
        self.grid_barrier.max(Stamp::FIRST)
    }

    pub fn block_barrier(&mut self) {
        self.block_barrier = self.tick();
    }

    /// A barrier of the warp that starts with the thread `first`.
    pub fn warp_barrier(&mut self, first: usize) {
        self.warp_barriers[first >> self.warp_shift] = self.tick();
    }

    /// All that precedes `thread` now, and none of its later accesses.
    #[inline(always)]
    pub fn seal(&mut self, thread: usize) -> Past {
        self.tick();
        let Self { block_start, block_barrier, .. } = *self;
        let warp_barrier = self.warp_barriers[thread >> self.warp_shift];
        Past { end: self.stamp(thread), block_start, block_barrier, warp_barrier }
    }

    /// Whether the access at `earlier` precedes what `thread` does now.
    #[inline(always)]
    pub fn precedes(&self, earlier: Stamp, thread: usize) -> bool {
        earlier >= self.block_start
            && (earlier < self.block_barrier
                || earlier.thread() == thread
                || earlier < self.warp_barriers[thread >> self.warp_shift]
                    && self.warp_of(earlier) == thread >> self.warp_shift)
    }

    #[inline(always)]
    pub fn is_in(&self, access: Stamp, past: &Past) -> bool {
        access >= past.block_start
            && (access < past.block_barrier
                || access < past.end && access.thread() == past.end.thread()
                || access < past.warp_barrier && self.warp_of(access) == self.warp_of(past.end))
    }

    /// Whether one warp of the running block made both accesses.
    #[inline(always)]
    pub fn share_a_warp(&self, a: Stamp, b: Stamp) -> bool {
        a.min(b) >= self.block_start && self.warp_of(a) == self.warp_of(b)
    }
}
