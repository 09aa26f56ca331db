//! Runs a warp. Lanes that are at the same place form a group, and run each instruction together.
//!
//! The group that is furthest behind runs first, so that groups merge where their paths do.

use std::cmp::Ordering;

use super::calls::Activation;
use super::grid::Launch;
use super::lanes::{Environment, Lanes, Misuse, Rows, WARP, WarpState, misuse};
use super::meetings::Wait;
use super::products::Products;
use crate::instructions::{Action, Instruction};

use crate::noise::Noise;

/// How many jumps back and calls a warp may make in a turn.
const TURN: i32 = 1024;

#[derive(Clone)]
pub struct Group {
    pub mask: u32,
    pub current: Activation,
    pub callers: Vec<Activation>,
}

impl Group {
    pub fn compare(&self, other: &Self) -> Ordering {
        if self.callers.is_empty() && other.callers.is_empty() {
            return self.current.pc.cmp(&other.current.pc);
        }
        self.path().cmp(other.path())
    }

    fn path(&self) -> impl Iterator<Item = usize> {
        self.callers.iter().chain([&self.current]).map(|activation| activation.pc)
    }

    pub fn instruction<'a>(&self, launch: &'a Launch) -> &'a Instruction {
        &launch.module.functions[self.current.function].code[self.current.pc]
    }

    /// Some of its lanes, at `pc`.
    pub fn part(&self, mask: u32, pc: usize) -> Self {
        Self { mask, current: Activation { pc, ..self.current }, callers: self.callers.clone() }
    }
}

/// A misuse, with the thread's rank in its block.
pub struct Stop {
    pub rank: usize,
    pub line: u32,
    pub cause: String,
}

#[derive(Default)]
pub struct Warp {
    pub state: WarpState,
    pub registers: Rows,
    /// The lanes that the block has.
    pub existing: u32,
    /// Those that have not ended.
    pub live: u32,
    /// In order, with the one that is furthest behind last.
    ready: Vec<Group>,
    /// Groups that poll memory, and let the others go first.
    resting: Vec<Group>,
    pub waiting: Vec<(Group, Wait)>,
    /// The rank and the line of a thread that was polling when the turn ended.
    pub poller: Option<(usize, u32)>,
}

impl Warp {
    pub fn new(index: usize, launch: &Launch) -> Self {
        let lanes = WARP.min(launch.block_threads() - index * WARP);
        let along = |axis: usize| {
            std::array::from_fn(|lane| launch.thread_index(index * WARP + lane)[axis].into())
        };
        let (thread_index, stacks) = ([0, 1, 2].map(along), vec![0; lanes * launch.stack_bytes]);
        let state = WarpState { index, thread_index, stacks, ..WarpState::default() };
        Self { state, existing: u32::MAX >> (WARP - lanes), ..Self::default() }
    }

    pub fn start(&mut self, launch: &Launch, noise: &mut Noise) {
        let current = self.activate(launch.entry().function, (0, 0), self.existing, launch, noise);
        let current = current.expect("the stack has room for the entry point");
        self.live = self.existing;
        self.state.copies.clear();
        self.state.products = Products::default();
        self.state.register_count = launch.entry().max_registers;
        (self.state.arrived, self.state.cleared) = (0, 0);
        self.ready.push(Group { mask: self.existing, current, callers: Vec::new() });
    }

    pub fn begin_turn(&mut self) {
        (self.state.budget, self.state.has_polled, self.poller) = (TURN, false, None);
        if self.ready.is_empty() {
            std::mem::take(&mut self.resting).into_iter().for_each(|group| self.schedule(group));
        }
    }

    pub fn can_run(&self) -> bool {
        !self.ready.is_empty() || !self.resting.is_empty()
    }

    pub fn schedule(&mut self, group: Group) {
        match self.ready.binary_search_by(|other| group.compare(other)) {
            _ if group.mask == 0 => {}
            Ok(at) => self.ready[at].mask |= group.mask,
            Err(at) => self.ready.insert(at, group),
        }
    }

    pub fn stop(&self, lane: usize, instruction: &Instruction, cause: String) -> Stop {
        Stop { rank: self.state.index * WARP + lane, line: instruction.line, cause }
    }

    /// Runs until the turn is over or all lanes wait.
    pub fn run(&mut self, block: &mut Environment<'_, '_>) -> Result<(), Stop> {
        while self.state.budget > 0 {
            let Some(mut group) = self.ready.pop() else { return Ok(()) };
            if let Err(misuse) = self.run_group(&mut group, block) {
                return Err(self.stop(misuse.lane, group.instruction(block.launch), misuse.cause));
            }
            if self.state.budget <= 0 && self.state.has_polled && group.mask != 0 {
                let rank = self.state.index * WARP + group.mask.trailing_zeros() as usize;
                self.poller = Some((rank, group.instruction(block.launch).line));
                self.resting.push(group);
            } else {
                self.schedule(group);
            }
            if !self.waiting.is_empty() {
                self.hold_meetings(block)?;
            }
        }
        Ok(())
    }

    /// The instruction at which `group` is no longer the furthest behind.
    fn horizon(&self, group: &Group) -> usize {
        let depth = group.callers.len();
        let is_within = |next: &&Group| {
            next.callers.len() >= depth && next.path().take(depth).eq(group.path().take(depth))
        };
        let next = self.ready.last().filter(is_within);
        next.map_or(usize::MAX, |next| {
            next.callers.get(depth).map_or(next.current.pc, |call| call.pc + 1)
        })
    }

    /// Runs a group until it splits, waits, changes function or catches up with another.
    fn run_group(
        &mut self,
        group: &mut Group,
        block: &mut Environment<'_, '_>,
    ) -> Result<(), Box<Misuse>> {
        let (launch, horizon, all) = (block.launch, self.horizon(group), group.mask);
        let function = &launch.module.functions[group.current.function];
        let mut lanes = Lanes {
            mask: all,
            registers: &mut self.registers[group.current.rows..],
            literals: &function.literals,
            current: group.current,
            callers: &group.callers,
            warp: &mut self.state,
            block,
        };
        let pc = &mut group.current.pc;
        let instruction = loop {
            if *pc >= horizon {
                return Ok(());
            }
            let instruction = &function.code[*pc];
            lanes.mask = all;
            if let Some((predicate, is_negated)) = instruction.guard {
                lanes.mask = lanes.where_true(predicate) ^ if is_negated { all } else { 0 };
            }
            match &instruction.action {
                _ if lanes.mask == 0 => *pc += 1,
                _ if instruction.is_aligned && lanes.mask != self.live => break instruction,
                Action::Step(step) => {
                    step(&mut lanes)?;
                    *pc += 1;
                }
                &Action::Branch(target) if lanes.mask == all => {
                    let is_back = std::mem::replace(pc, target) >= target;
                    lanes.warp.budget -= i32::from(is_back);
                    if is_back && lanes.warp.budget <= 0 {
                        return Ok(());
                    }
                }
                _ => break instruction,
            }
        };

        // The lanes that the guard turns off go on to the next instruction.
        let (pc, mask) = (*pc, lanes.mask);
        let mut parts = Vec::new();
        let mut waits = Vec::new();
        match &instruction.action {
            _ if instruction.is_aligned && mask != self.live => {
                waits.push((mask, Wait::Convergence))
            }
            Action::Switch(index, targets) => {
                let mut rest = mask;
                while rest != 0 {
                    let (same, index) = lanes.agreeing(*index, rest);
                    let Some(&target) = targets.get(index as usize) else {
                        return misuse(
                            same.trailing_zeros() as usize,
                            format!("there is no target {index}"),
                        );
                    };
                    parts.push((same, target));
                    rest &= !same;
                }
            }
            Action::Collective(collective) => Wait::for_members(&lanes, collective, &mut waits)?,
            Action::Barrier(barrier) => waits.push((mask, Wait::at_barrier(&lanes, barrier)?)),
            &Action::Await(event) => waits.push((mask, Wait::Event(event))),
            _ => {}
        }
        if mask != all {
            self.schedule(group.part(all & !mask, pc + 1));
        }
        group.mask = mask;
        match &instruction.action {
            _ if !waits.is_empty() => {
                self.waiting
                    .extend(waits.into_iter().map(|(mask, wait)| (group.part(mask, pc), wait)));
                group.mask = 0;
            }
            &Action::Branch(target) => {
                self.state.budget -= i32::from(target <= pc);
                group.current.pc = target;
            }
            Action::Switch(..) => {
                self.state.budget -= 1;
                (group.mask, group.current.pc) = parts.pop().expect("some lane runs");
                parts
                    .into_iter()
                    .for_each(|(mask, target)| self.schedule(group.part(mask, target)));
            }
            Action::Call(call) => self.call(group, call, block)?,
            Action::Return if !group.callers.is_empty() => self.leave(group, launch),
            _ => {
                self.live &= !std::mem::take(&mut group.mask);
                block.world.has_changed = true;
            }
        }
        Ok(())
    }
}
