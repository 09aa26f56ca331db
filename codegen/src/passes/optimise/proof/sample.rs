//! Guesses which claims a launch will satisfy. A wrong guess costs that launch its proved entry point.

use kernite_abi::proof::{self, Interval, Operation, Step};

use super::steps::{Id, Steps};

/// The bound of each step, in a few launches that stand for the usual ones.
pub struct Sample {
    pub steps: Steps,
    /// Long buffers, modest sizes and few blocks.
    usual: Vec<Interval>,
    /// Sizes of which a tensor can have five, and threads enough for several of its planes.
    small: Vec<Interval>,
    /// The usual sizes, with buffers that any index fits.
    endless: Vec<Interval>,
    /// For each step, whether it counts on the range of a loaded number, or of a count of bits. Most tables are shorter.
    rests_on_type: Vec<bool>,
}

impl Sample {
    /// `lengths` has the offset of each buffer's length among the arguments.
    pub fn new(steps: Steps, lengths: &[usize]) -> Self {
        let evaluate = |(length, size, blocks): (u64, u64, u64)| {
            let input = |step| match step {
                Step { operation: Operation::Argument, fields: [offset, bytes] } => match bytes {
                    8 if lengths.contains(&(offset as usize)) => length,
                    1 => 1,
                    _ => size,
                },
                Step { operation: Operation::SharedBytes, .. } => 1 << 20,
                Step { operation: Operation::BlockDim, fields: [0, _] } => 8,
                Step { operation: Operation::GridDim, fields: [0, _] } => blocks,
                _ => 2,
            };
            let mut bounds = vec![Interval::ANY; steps.list.len()];
            proof::evaluate(&steps.list, input, &mut bounds);
            bounds
        };
        let [usual, small, endless] =
            [(1 << 30, 1 << 10, 2), (1 << 30, 32, 64), (1 << 55, 1 << 10, 2)].map(evaluate);
        Self { rests_on_type: resting_on_types(&steps.list, &usual), steps, usual, small, endless }
    }

    /// Whether `claim` is true of a launch, and not just because no thread gets that far.
    pub fn supports(&self, claim: Id) -> bool {
        let step = self.steps.list[claim as usize];
        let value = step.fields[0] as usize;
        let holds = |bounds: &[Interval]| proof::holds(&[step], &[bounds[claim as usize]]);
        let shows = |bounds: &[Interval]| holds(bounds) && !bounds[value].is_empty();
        match self.steps.list[value] {
            // That a size is below a constant, such as an array's length, is no safe guess for a check.
            Step { operation: Operation::Unsigned, fields: [_, 1] } => {
                !self.rests_on_type[value]
                    && (shows(&self.usual) || shows(&self.small) && holds(&self.endless))
            }
            _ => shows(&self.usual) || shows(&self.small),
        }
    }

    /// Whether the host can invert what the step `divisor` gives.
    pub fn has_divisor(&self, divisor: Id) -> bool {
        [&self.usual, &self.small]
            .iter()
            .any(|it| proof::reciprocal(it[divisor as usize]).is_some())
    }

    /// Adds `claims` to the proof, if the sample supports them all.
    pub fn adopt(&mut self, claims: &[Id]) -> bool {
        let is_supported = claims.iter().all(|&claim| self.supports(claim));
        if is_supported {
            self.steps.adopted.extend(claims);
        }
        is_supported
    }
}

fn resting_on_types(steps: &[Step], bounds: &[Interval]) -> Vec<bool> {
    use Operation::*;
    let (mut is_loaded, mut rests) = (vec![false; steps.len()], vec![false; steps.len()]);
    let is_shared = Vec::from_iter(bounds.iter().map(|it| it.value().is_some()));
    for (id, (step, &bound)) in steps.iter().zip(bounds).enumerate() {
        let any_operand =
            |has: &[bool]| step.fields[..step.operands()].iter().any(|&it| has[it as usize]);
        // The bytes of a struct may be loaded as one word.
        is_loaded[id] = step.operation == Any
            || matches!(step.operation, Unsigned | And | Divide) && any_operand(&is_loaded);
        let rests_at = |place: usize| rests[step.fields[place] as usize];
        let passes_on = match step.operation {
            Add | Subtract | Multiply | Max | Either | Unsigned | Signed => any_operand(&rests),
            // A limit that all threads share is likely the table's own.
            Min | AtMost => any_operand(&rests) && !any_operand(&is_shared),
            // Part of a byte usually has a whole table.
            Divide if !is_loaded[id] => rests_at(0),
            AtLeast | Unlike | When => rests_at(0),
            _ => bound.high <= 1 && any_operand(&rests),
        };
        // A count of bits reaches the width only for zero.
        let is_bit_count = step.operation == Either
            && step.fields.iter().all(|&it| is_shared[it as usize])
            && bounds[step.fields[0] as usize].value() == Some(0)
            && [32, 64].contains(&bound.high);
        let is_part_of_word = step.operation == Divide
            && bounds[step.fields[0] as usize].high >> 31 == 1
            && bound.high > 0xffff;
        rests[id] = is_part_of_word
            || is_bit_count
            || is_loaded[id] && [0xff, 0xffff].contains(&bound.high)
            || passes_on;
    }
    rests
}
