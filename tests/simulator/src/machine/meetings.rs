//! Lanes that wait for others: at a barrier, at a shuffle or the like, or at an aligned instruction.

use super::events::Event;
use super::grid::Launch;
use super::lanes::{Environment, Lanes, Misuse, Row, Source, WARP, blend, each_lane, misuse};
use super::warp::{Group, Stop, Warp};
use crate::instructions::{Action, Barrier, BarrierKind, Collective};

#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    /// For all lanes, at this very instruction.
    Convergence,
    /// For the lanes of a member mask, at any instruction with the same modifiers.
    Members(u32),
    Event(Event),
    Barrier {
        number: u32,
        threads: Option<u32>,
        yes: u32,
    },
}

impl Wait {
    pub fn for_members(
        lanes: &Lanes<'_, '_, '_>,
        collective: &Collective,
        waits: &mut Vec<(u32, Self)>,
    ) -> Result<(), Box<Misuse>> {
        let mut rest = lanes.mask;
        while rest != 0 {
            let (same, members) = lanes.agreeing(collective.members, rest);
            if let Some(lane) = each_lane(same & !members).next() {
                return misuse(
                    lane,
                    format!("lane {lane} is not in its own member mask, {members:#x}"),
                );
            }
            waits.push((same, Self::Members(members)));
            rest &= !same;
        }
        Ok(())
    }

    pub fn at_barrier(lanes: &Lanes<'_, '_, '_>, barrier: &Barrier) -> Result<Self, Box<Misuse>> {
        let uniform = |source| match lanes.agreeing(source, lanes.mask) {
            (same, value) if same == lanes.mask => Ok(value),
            _ => misuse(lanes.leader(), "the lanes of a warp give a barrier different operands"),
        };
        let (number, threads) =
            (uniform(barrier.number)?, barrier.threads.map(uniform).transpose()?);
        if number > 15 || threads.is_some_and(|it| it == 0 || !it.is_multiple_of(WARP as u32)) {
            return misuse(
                lanes.leader(),
                "a barrier needs a number below 16, and a count of whole warps",
            );
        }
        let yes = barrier.vote.map_or(0, |(vote, is_negated)| {
            lanes.where_true(vote) ^ if is_negated { lanes.mask } else { 0 }
        });
        Ok(Self::Barrier { number, threads, yes })
    }
}

/// The lanes that have met at a collective instruction.
pub struct Meeting {
    pub present: u32,
    /// The lanes that are missed. One that the block lacks is not, nor any after a panic.
    pub absent: u32,
    pub inputs: [Row; 3],
}

/// A warp at a barrier.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub number: u32,
    pub threads: Option<u32>,
    pub kind: BarrierKind,
    /// For and against.
    pub votes: [u32; 2],
    rank: usize,
    line: u32,
}

impl Arrival {
    pub fn stop(&self, cause: String) -> Stop {
        Stop { rank: self.rank, line: self.line, cause }
    }

    pub fn check_agreement(&self, other: &Self) -> Result<(), Stop> {
        let kind =
            |it: &Self| if it.kind == BarrierKind::Arrive { BarrierKind::Sync } else { it.kind };
        if (self.number, self.threads, kind(self)) == (other.number, other.threads, kind(other)) {
            return Ok(());
        }
        let cause = format!(
            "this barrier meets the one on line {}, which has another number, count or operation",
            other.line
        );
        Err(self.stop(cause))
    }
}

impl Warp {
    /// Lets each set of lanes that is complete go on.
    pub fn hold_meetings(&mut self, block: &mut Environment<'_, '_>) -> Result<(), Stop> {
        let (launch, mut at) = (block.launch, 0);
        while let Some((group, wait)) = self.waiting.get(at) {
            at += 1;
            let needed = match *wait {
                Wait::Convergence => self.live,
                Wait::Members(members) => self.live & members,
                Wait::Barrier { .. } | Wait::Event(_) => continue,
            };
            let is_partner = |(other, its_wait): &&(Group, Wait)| {
                its_wait == wait
                    && match wait {
                        Wait::Convergence => other.compare(group).is_eq(),
                        _ => collective(other, launch).name == collective(group, launch).name,
                    }
            };
            let present =
                self.waiting.iter().filter(is_partner).fold(0, |all, (it, _)| all | it.mask);
            if present == needed {
                if let Wait::Members(members) = *wait {
                    self.exchange(present, members, block)?;
                }
                self.release(present);
                at = 0;
            }
        }
        Ok(())
    }

    fn release(&mut self, lanes: u32) {
        while let Some(at) = self.waiting.iter().position(|(group, _)| group.mask & lanes != 0) {
            let (group, _) = self.waiting.swap_remove(at);
            self.schedule(group);
        }
    }

    fn exchange(
        &mut self,
        present: u32,
        members: u32,
        block: &Environment<'_, '_>,
    ) -> Result<(), Stop> {
        let (launch, missing) = (block.launch, self.existing & !present);
        let has_panicked =
            (missing != 0).then(|| launch.has_panicked(block.world.memory)).flatten();
        let absent = if has_panicked == Some(true) { 0 } else { missing };
        let mut meeting = Meeting { present, absent, inputs: [[0; WARP]; 3] };
        let groups =
            self.waiting.iter().map(|(group, _)| group).filter(|it| it.mask & present != 0);
        for group in groups.clone() {
            let literals = &launch.module.functions[group.current.function].literals;
            for (input, &source) in meeting.inputs.iter_mut().zip(&collective(group, launch).inputs)
            {
                let values = match source {
                    Source::Register(row) => &self.registers[group.current.rows + row as usize],
                    Source::Literal(row) => &literals[row as usize],
                };
                blend(input, values, group.mask);
            }
        }
        let first = groups.clone().next().expect("some lanes have met");
        if has_panicked == Some(false) && missing & members != 0 {
            let cause = format!(
                "lanes {:#x} have returned, and so skip this operation of their warp",
                missing & members
            );
            return Err(self.stop(
                first.mask.trailing_zeros() as usize,
                first.instruction(launch),
                cause,
            ));
        }
        let results = (collective(first, launch).compute)(&meeting).map_err(|misuse| {
            let group = groups.clone().find(|it| it.mask >> misuse.lane & 1 == 1).unwrap_or(first);
            self.stop(misuse.lane, group.instruction(launch), misuse.cause)
        })?;
        for (group, _) in self.waiting.iter_mut().filter(|(it, _)| it.mask & present != 0) {
            for (&row, values) in collective(group, launch).results.iter().zip(&results) {
                blend(&mut self.registers[group.current.rows + row as usize], values, group.mask);
            }
            group.current.pc += 1;
        }
        Ok(())
    }

    /// The barrier at which all its live lanes wait.
    pub fn arrival(&self, launch: &Launch) -> Result<Option<Arrival>, Stop> {
        let mut whole = None;
        if self.can_run() {
            return Ok(None);
        }
        for (group, wait) in &self.waiting {
            let (&Wait::Barrier { number, threads, yes }, instruction) =
                (wait, group.instruction(launch))
            else {
                return Ok(None);
            };
            let Action::Barrier(Barrier { kind, .. }) = instruction.action else {
                unreachable!("it waits at one")
            };
            let rank = self.state.index * WARP + group.mask.trailing_zeros() as usize;
            let part =
                Arrival { number, threads, kind, votes: [0; 2], rank, line: instruction.line };
            let whole = whole.get_or_insert(part);
            part.check_agreement(whole)?;
            whole.votes[0] += yes.count_ones();
            whole.votes[1] += (group.mask & !yes).count_ones();
        }
        Ok(whole)
    }

    pub fn leave_barrier(&mut self, launch: &Launch, result: u64) {
        for (group, _) in &mut self.waiting {
            if let Action::Barrier(Barrier { result: Some(row), .. }) =
                group.instruction(launch).action
            {
                blend(
                    &mut self.registers[group.current.rows + row as usize],
                    &[result; WARP],
                    group.mask,
                );
            }
            group.current.pc += 1;
        }
        self.release(u32::MAX);
    }

    /// What its lanes wait for, when nothing in the block can run.
    pub fn deadlock(&self, launch: &Launch) -> Option<Stop> {
        let (group, wait) =
            self.waiting.iter().min_by_key(|(_, wait)| matches!(wait, Wait::Barrier { .. }))?;
        let mut cause = match wait {
            Wait::Convergence => {
                "deadlock: only some lanes of a warp reach an aligned instruction".into()
            }
            Wait::Members(members) => format!(
                "deadlock: not all lanes of the mask {members:#x} reach this operation with that mask"
            ),
            Wait::Event(event) => event.deadlock(),
            Wait::Barrier { number, .. } => {
                format!("deadlock: too few threads reach barrier {number}")
            }
        };
        for (other, _) in self.waiting.iter().filter(|(other, _)| other.mask != group.mask) {
            cause += &format!(
                "; lanes {:#x} wait on line {}",
                other.mask,
                other.instruction(launch).line
            );
        }
        Some(self.stop(group.mask.trailing_zeros() as usize, group.instruction(launch), cause))
    }
}

fn collective<'a>(group: &Group, launch: &'a Launch) -> &'a Collective {
    let Action::Collective(collective) = &group.instruction(launch).action else {
        unreachable!("it waits at one")
    };
    collective
}
