//! Lanes that wait for the cluster's barrier, or for registers.

use super::grid::Launch;
use super::lanes::WARP;
use super::meetings::Wait;
use super::warp::{Stop, Warp};

const MULTIPROCESSOR_REGISTERS: u32 = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    ClusterBarrier,
    Registers { count: u32, is_increase: bool },
}

impl Event {
    pub fn deadlock(self) -> String {
        match self {
            Self::ClusterBarrier => "deadlock: too few threads reach the cluster's barrier".into(),
            Self::Registers { count, .. } => {
                format!(
                    "deadlock: the block has too few registers to give each thread here {count}"
                )
            }
        }
    }
}

/// Lets the lanes go on whose event has come, and tells whether there were any.
pub fn release(warps: &mut [Warp], launch: &Launch) -> Result<bool, Stop> {
    let mut has_released = false;
    for index in 0..warps.len() {
        for at in (0..warps[index].waiting.len()).rev() {
            let (ref group, Wait::Event(event)) = warps[index].waiting[at] else { continue };
            let (mask, instruction) = (group.mask, group.instruction(launch));
            let has_come = match event {
                Event::ClusterBarrier => mask & !warps[index].state.cleared == 0,
                Event::Registers { count, is_increase } => {
                    reallocate(warps, index, (count, is_increase), launch).map_err(|cause| {
                        warps[index].stop(mask.trailing_zeros() as usize, instruction, cause)
                    })?
                }
            };
            if has_come {
                let warp = &mut warps[index];
                let (mut group, _) = warp.waiting.remove(at);
                if event == Event::ClusterBarrier {
                    warp.state.cleared &= !mask;
                }
                group.current.pc += 1;
                warp.schedule(group);
                has_released = true;
            }
        }
    }
    Ok(has_released)
}

/// A block has the registers that it started with. A warp that ends gives none back.
fn reallocate(
    warps: &mut [Warp],
    index: usize,
    (count, is_increase): (u32, bool),
    launch: &Launch,
) -> Result<bool, String> {
    let (Some(first), Some(own)) =
        (launch.entry().max_registers, warps[index].state.register_count)
    else {
        return Err("a kernel that moves registers must state its own, with `.maxnreg`".into());
    };
    if count != own && is_increase != (count > own) {
        return Err(format!("from {own} registers to {count} is the other way"));
    }
    let all = (first * warps.len() as u32).min(MULTIPROCESSOR_REGISTERS / WARP as u32);
    let held: u32 = warps.iter().filter_map(|warp| warp.state.register_count).sum();
    let is_granted = !is_increase || held - own + count <= all;
    if is_granted {
        warps[index].state.register_count = Some(count);
    }
    Ok(is_granted)
}
