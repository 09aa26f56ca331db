//! Blocks that are resident together, and their barrier. Without clusters, each block is one.

use std::array;

use super::block::Block;
use super::grid::{Launch, Position, World, coordinates};
use super::shared::SharedMemory;
use crate::noise::Noise;

pub struct Cluster {
    /// In the order of their turns, which is random.
    blocks: Vec<Block>,
    /// By rank.
    memories: Vec<SharedMemory>,
}

impl Cluster {
    pub fn new(launch: &Launch) -> Self {
        let block = |rank| (Block::new(rank, launch), SharedMemory::new(launch));
        let (blocks, memories) = (0..launch.cluster_blocks()).map(block).unzip();
        Self { blocks, memories }
    }

    pub fn start(&mut self, index: [u32; 3], launch: &Launch, noise: &mut Noise) {
        let sizes = launch.entry().cluster;
        noise.random.shuffle(&mut self.blocks);
        for block in &mut self.blocks {
            let within = coordinates(block.rank as u64, sizes);
            self.memories[block.rank].start(launch, noise);
            block.start(array::from_fn(|n| index[n] * sizes[n] + within[n]), launch, noise);
        }
    }

    /// Gives each block a turn, and tells whether all have ended.
    pub fn run(&mut self, launch: &Launch, world: &mut World<'_>) -> Result<bool, String> {
        for block in &mut self.blocks {
            if !self.memories[block.rank].has_ended {
                let result = block.run(launch, world, &mut self.memories);
                result.map_err(|stop| block.report(stop, launch, world.memory))?;
            }
        }
        if self.complete_barrier() || self.blocks.iter().any(Block::can_run) {
            return Ok(false);
        }
        for block in &mut self.blocks {
            if let Some(stop) = block.deadlock(launch) {
                return Err(block.report(stop, launch, world.memory));
            }
        }
        Ok(true)
    }

    /// Where a thread polls memory, if all that can run do.
    pub fn poller(&self) -> Option<Position> {
        let mut running = self.blocks.iter().filter(|block| block.can_run()).map(Block::poller);
        running.next()?.filter(|_| running.all(|poller| poller.is_some()))
    }

    /// Threads that have ended count as arrived.
    fn complete_barrier(&mut self) -> bool {
        let warps = || self.blocks.iter().flat_map(|block| &block.warps);
        let is_complete = warps().any(|warp| warp.live != 0)
            && warps().all(|warp| warp.live & !warp.state.arrived == 0);
        if is_complete {
            for warp in self.blocks.iter_mut().flat_map(|block| &mut block.warps) {
                warp.state.cleared = std::mem::take(&mut warp.state.arrived);
            }
        }
        is_complete
    }
}
