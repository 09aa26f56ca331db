//! A block's warps and barriers.

use super::grid::{Launch, Position, World};
use super::lanes::{Environment, WARP};
use super::meetings::Arrival;
use super::warp::{Stop, Warp};
use crate::instructions::BarrierKind;
use crate::memory::Memory;
use crate::noise::Noise;

pub struct Block {
    index: [u32; 3],
    shared: Vec<u8>,
    /// In the order of their turns, which is random, so that a missing barrier shows.
    warps: Vec<Warp>,
    /// Of the warps that `bar.arrive` let go on.
    early_arrivals: Vec<Arrival>,
}

impl Block {
    pub fn new(launch: &Launch) -> Self {
        Self {
            index: [0; 3],
            shared: vec![0; launch.shared.last().map_or(0, |it| it.end() as usize)],
            warps: (0..launch.block_threads().div_ceil(WARP))
                .map(|index| Warp::new(index, launch))
                .collect(),
            early_arrivals: Vec::new(),
        }
    }

    pub fn start(&mut self, index: [u32; 3], launch: &Launch, noise: &mut Noise) {
        self.index = index;
        self.early_arrivals.clear();
        for variable in &launch.shared {
            noise.fill(&mut self.shared[variable.start as usize..][..variable.len]);
        }
        noise.random.shuffle(&mut self.warps);
        self.warps.iter_mut().for_each(|warp| warp.start(launch, noise));
    }

    /// Runs for a turn, and tells whether all threads have ended.
    pub fn run(&mut self, launch: &Launch, world: &mut World<'_>) -> Result<bool, String> {
        let block = self.index;
        let report =
            |Stop { rank, line, cause }| Position { block, rank, line }.report(launch, &cause);
        self.warps.iter_mut().for_each(Warp::begin_turn);
        loop {
            let mut environment =
                Environment { launch, world, block_index: block, shared: &mut self.shared };
            for warp in &mut self.warps {
                warp.run(&mut environment).map_err(report)?;
            }
            let is_turn_over = self.warps.iter().any(Warp::can_run);
            let has_released = self.release_barriers(launch, world.memory).map_err(report)?;
            if is_turn_over {
                return Ok(false);
            }
            if !has_released {
                let stuck = self.warps.iter().find_map(|warp| warp.deadlock(launch));
                return stuck.map_or(Ok(true), |stop| Err(report(stop)));
            }
        }
    }

    /// Where a thread polls memory, if all that can run do.
    pub fn poller(&self) -> Option<Position> {
        let mut running = self.warps.iter().filter(|warp| warp.can_run());
        let (rank, line) = running.next()?.poller?;
        running.all(|warp| warp.poller.is_some()).then_some(Position {
            block: self.index,
            rank,
            line,
        })
    }

    /// A barrier counts whole warps, and does not wait for threads that have ended.
    fn release_barriers(&mut self, launch: &Launch, memory: &Memory) -> Result<bool, Stop> {
        let mut arrivals = Vec::new();
        let mut has_released = false;
        for (at, warp) in self.warps.iter_mut().enumerate() {
            match warp.arrival(launch)? {
                Some(arrival) if arrival.kind == BarrierKind::Arrive => {
                    self.early_arrivals.push(arrival);
                    warp.leave_barrier(launch, 0);
                    has_released = true;
                }
                arrival => arrivals.extend(arrival.map(|arrival| (at, arrival))),
            }
        }
        let live_warps = self.warps.iter().filter(|warp| warp.live != 0).count();
        while let Some(&(_, first)) = arrivals.first() {
            let mut waiting =
                Vec::from_iter(arrivals.extract_if(.., |(_, it)| it.number == first.number));
            let early = self.early_arrivals.iter().filter(|it| it.number == first.number);
            for other in waiting.iter().map(|(_, it)| it).chain(early.clone()) {
                other.check_agreement(&first)?;
            }
            let expected = first.threads.map_or(live_warps, |threads| threads as usize / WARP);
            let missing = expected.saturating_sub(early.count());
            if waiting.len() < missing {
                continue;
            }
            let returned: u32 =
                self.warps.iter().map(|it| (it.existing & !it.live).count_ones()).sum();
            if returned > 0 && first.threads.is_none() && launch.has_panicked(memory) == Some(false)
            {
                return Err(first
                    .stop(format!("{returned} threads have returned, and so skip this barrier")));
            }
            waiting.truncate(missing.max(1));
            let [yes, no] =
                [0, 1].map(|side| waiting.iter().map(|(_, it)| it.votes[side]).sum::<u32>());
            let result = match first.kind {
                BarrierKind::All => u32::from(no == 0),
                BarrierKind::Any => u32::from(yes > 0),
                _ => yes,
            };
            waiting.iter().for_each(|&(at, _)| self.warps[at].leave_barrier(launch, result.into()));
            self.early_arrivals.retain(|it| it.number != first.number);
            has_released = true;
        }
        Ok(has_released)
    }
}
