//! A block's warps and barriers.

use super::grid::{Launch, Position, World};
use super::lanes::{Environment, WARP};
use super::meetings::Arrival;
use super::shared::SharedMemory;
use super::warp::{Stop, Warp};
use super::{events, products};
use crate::instructions::BarrierKind;
use crate::memory::Memory;
use crate::noise::Noise;

pub struct Block {
    /// Its place in its cluster.
    pub rank: usize,
    index: [u32; 3],
    /// In the order of their turns, which is random, so that a missing barrier shows.
    pub warps: Vec<Warp>,
    /// Of the warps that `bar.arrive` let go on.
    early_arrivals: Vec<Arrival>,
    /// The first barrier that threads have skipped. A kernel that notices may still panic.
    skipped: Option<Stop>,
}

impl Block {
    pub fn new(rank: usize, launch: &Launch) -> Self {
        Self {
            rank,
            index: [0; 3],
            warps: (0..launch.block_threads().div_ceil(WARP))
                .map(|index| Warp::new(index, launch))
                .collect(),
            early_arrivals: Vec::new(),
            skipped: None,
        }
    }

    pub fn start(&mut self, index: [u32; 3], launch: &Launch, noise: &mut Noise) {
        (self.index, self.skipped) = (index, None);
        self.early_arrivals.clear();
        noise.random.shuffle(&mut self.warps);
        self.warps.iter_mut().for_each(|warp| warp.start(launch, noise));
    }

    /// Runs until the turn is over, or until all threads wait or have ended.
    pub fn run(
        &mut self,
        launch: &Launch,
        world: &mut World<'_>,
        cluster: &mut [SharedMemory],
    ) -> Result<(), Stop> {
        let mut environment =
            Environment { launch, world, block_index: self.index, rank: self.rank, cluster };
        self.warps.iter_mut().for_each(Warp::begin_turn);
        loop {
            for warp in &mut self.warps {
                warp.run(&mut environment)?;
            }
            let is_turn_over = self.can_run();
            let has_released = self.release_barriers(launch, environment.world.memory)?
                | events::release(&mut self.warps, launch)?;
            if is_turn_over || !has_released {
                break;
            }
        }
        if self.warps.iter().all(|warp| warp.live == 0) {
            self.end(&mut environment)
        } else {
            Ok(())
        }
    }

    fn end(&mut self, environment: &mut Environment<'_, '_>) -> Result<(), Stop> {
        if let Some(stop) = self.unexcused(environment.launch, environment.world.memory) {
            return Err(stop);
        }
        products::check_whole_groups(&self.warps)?;
        for warp in &mut self.warps {
            for store in warp.state.stores.drain(..) {
                let (rank, line) = (warp.state.index * WARP + store.lane, store.line);
                store.finish(environment).map_err(|cause| Stop { rank, line, cause })?;
            }
        }
        environment.cluster[self.rank].has_ended = true;
        Ok(())
    }

    fn unexcused(&mut self, launch: &Launch, memory: &Memory) -> Option<Stop> {
        self.skipped.take().filter(|_| launch.has_panicked(memory) == Some(false))
    }

    /// A skipped barrier is the likely cause of whatever goes wrong after it.
    pub fn report(&mut self, stop: Stop, launch: &Launch, memory: &Memory) -> String {
        let Stop { rank, line, cause } = self.unexcused(launch, memory).unwrap_or(stop);
        Position { block: self.index, rank, line }.report(launch, &cause)
    }

    /// A warp that is stuck elsewhere is why the others wait at a barrier.
    pub fn deadlock(&self, launch: &Launch) -> Option<Stop> {
        let stuck = self.warps.iter().filter(|warp| warp.live != 0);
        stuck.min_by_key(|warp| matches!(warp.arrival(launch), Ok(Some(_))))?.deadlock(launch)
    }

    pub fn can_run(&self) -> bool {
        self.warps.iter().any(Warp::can_run)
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
                let cause = format!("{returned} threads have returned, and so skip this barrier");
                self.skipped.get_or_insert(first.stop(cause));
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
