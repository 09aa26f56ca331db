//! Frames, calls and returns.

use super::grid::Launch;
use super::lanes::{Environment, Misuse, WARP, blend, each_lane, misuse};
use super::warp::{Group, Warp};
use crate::instructions::{Action, Argument, Call};
use crate::link::Place;
use crate::noise::Noise;

/// One call of a function.
#[derive(Clone, Copy)]
pub struct Activation {
    pub function: usize,
    /// The next instruction, or in a caller the call.
    pub pc: usize,
    /// Where its rows start. Groups may overlap in rows, as each has its own lanes of them.
    pub rows: usize,
    /// Where its local memory starts and ends.
    pub locals: u64,
    pub top: u64,
}

impl Warp {
    /// Makes room for a function above the rows and the stack that are in use.
    pub fn activate(
        &mut self,
        function: usize,
        (rows, top): (usize, u64),
        mask: u32,
        launch: &Launch,
        noise: &mut Noise,
    ) -> Option<Activation> {
        let frame = &launch.module.functions[function].frame;
        let locals = Some(frame.above(top)).filter(|it| it.end <= launch.stack_bytes as u64)?;
        self.registers.grow(rows + frame.row_count, 0);
        let lasting = &mut self.registers[rows..][..frame.lasting_rows];
        if mask == self.existing {
            noise.fill(bytemuck::cast_slice_mut(lasting));
        } else {
            let mut values = [0; WARP];
            noise.fill(bytemuck::cast_slice_mut(&mut values));
            lasting.iter_mut().for_each(|row| blend(row, &values, mask));
        }
        for lane in each_lane(if locals.is_empty() { 0 } else { mask }) {
            let stack = &mut self.state.stacks[lane * launch.stack_bytes..];
            noise.fill(&mut stack[locals.start as usize..locals.end as usize]);
        }
        Some(Activation { function, pc: 0, rows, locals: locals.start, top: locals.end })
    }

    pub fn call(
        &mut self,
        group: &mut Group,
        call: &Call,
        block: &mut Environment<'_, '_>,
    ) -> Result<(), Box<Misuse>> {
        let (launch, caller) = (block.launch, group.current);
        let used =
            (caller.rows + launch.module.functions[caller.function].frame.row_count, caller.top);
        let Some(callee) =
            self.activate(call.function, used, group.mask, launch, block.world.noise)
        else {
            let cause = format!("the stack of {} bytes overflows", launch.stack_bytes);
            return misuse(group.mask.trailing_zeros() as usize, cause);
        };
        call.arguments.iter().for_each(|it| self.pass(it, (caller, callee), group.mask, launch));
        group.callers.push(caller);
        group.current = callee;
        self.state.budget -= 1;
        Ok(())
    }

    pub fn leave(&mut self, group: &mut Group, launch: &Launch) {
        let callee = group.current;
        group.current = group.callers.pop().expect("it has a caller");
        let Action::Call(call) = &group.instruction(launch).action else {
            unreachable!("it called")
        };
        call.results
            .iter()
            .for_each(|it| self.pass(it, (callee, group.current), group.mask, launch));
        group.current.pc += 1;
    }

    fn pass(
        &mut self,
        argument: &Argument,
        (from, to): (Activation, Activation),
        mask: u32,
        launch: &Launch,
    ) {
        for word in 0..argument.bytes.div_ceil(8) {
            let values = self.registers[from.rows + argument.from as usize + word];
            match argument.to {
                Place::Registers(row) => {
                    blend(&mut self.registers[to.rows + row as usize + word], &values, mask)
                }
                place => each_lane(mask).for_each(|lane| {
                    let start = lane * launch.stack_bytes
                        + (to.locals + place.address()) as usize
                        + 8 * word;
                    let len = 8.min(argument.bytes - 8 * word);
                    self.state.stacks[start..][..len]
                        .copy_from_slice(&values[lane].to_le_bytes()[..len]);
                }),
            }
        }
    }
}
