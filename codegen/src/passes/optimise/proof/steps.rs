//! Collects the steps of a proof, and keeps those that are needed.

use std::collections::HashMap;

use kernite_abi::proof::{Operation, Step};

/// The number of a step.
pub type Id = u32;

/// What a value is claimed to be within.
#[derive(Clone, Copy)]
pub enum Range {
    Truth(bool),
    /// An `i32`.
    Small,
    /// An `i32` that is not negative.
    Natural,
    /// A `u32`.
    Word,
    /// Both ends count.
    Between(i64, i64),
}

#[derive(Default)]
pub struct Steps {
    pub(super) list: Vec<Step>,
    ids: HashMap<Step, Id>,
    /// For each step, whether a launch gives it a single value.
    is_uniform: Vec<bool>,
    /// The claims of the proof.
    pub adopted: Vec<Id>,
}

impl Steps {
    pub fn push(&mut self, operation: Operation, fields: [u32; 2]) -> Id {
        let step = Step { operation, fields };
        *self.ids.entry(step).or_insert_with(|| {
            let operands = || fields[..step.operands()].iter().map(|&it| it as usize);
            let varies = match operation {
                // Just one way of a `select` is taken.
                Operation::Either => {
                    operands().any(|it| self.list[it].operation != Operation::When)
                }
                other => other == Operation::Any,
            };
            let is_uniform = !varies && operands().all(|it| self.is_uniform[it]);
            self.is_uniform.push(is_uniform);
            self.list.push(step);
            self.list.len() as Id - 1
        })
    }

    pub fn any(&mut self) -> Id {
        self.push(Operation::Any, [0; 2])
    }

    pub fn constant(&mut self, value: i64) -> Id {
        self.push(Operation::Constant, [value as u32, (value >> 32) as u32])
    }

    /// A step for what a loop carries, which is anything until [`carry`](Self::carry) names it.
    pub fn reserve(&mut self) -> Id {
        self.list.push(Step { operation: Operation::Any, fields: [0; 2] });
        self.is_uniform.push(false);
        self.list.len() as Id - 1
    }

    pub fn carry(&mut self, reserved: Id, value: Id) {
        self.list[reserved as usize] = Step { operation: Operation::Carried, fields: [value, 0] };
    }

    pub fn is_uniform(&self, id: Id) -> bool {
        self.is_uniform[id as usize]
    }

    /// `value` is an `i64`, or an `i1` for [`Range::Truth`].
    pub fn claim(&mut self, value: Id, range: Range) -> Id {
        let (view, bits, ends) = match range {
            Range::Truth(truth) => (Operation::Unsigned, 1, [truth.into(); 2]),
            Range::Small => (Operation::Signed, 64, [i32::MIN, i32::MAX].map(i64::from)),
            Range::Natural => (Operation::Signed, 64, [0, i32::MAX.into()]),
            Range::Word => (Operation::Signed, 64, [0, u32::MAX.into()]),
            Range::Between(low, high) => (Operation::Signed, 64, [low, high]),
        };
        let (value, ends) = (self.push(view, [value, bits]), ends.map(|end| self.constant(end)));
        let allowed = self.push(Operation::Either, ends);
        self.push(Operation::Claim, [value, allowed])
    }

    pub fn adopt_single(&mut self, size: Step) {
        let fields = [self.push(size.operation, size.fields), self.constant(1)];
        let claim = self.push(Operation::Claim, fields);
        self.adopted.push(claim);
    }

    /// Claims that the length at `offset` among the arguments is below 2³¹.
    pub fn adopt_short(&mut self, offset: usize) {
        let length = self.push(Operation::Argument, [offset as u32, 8]);
        let claim = self.claim(length, Range::Natural);
        self.adopted.push(claim);
    }

    /// The claim that the argument at `offset` is a `multiple` of a power of two below 256.
    pub fn claim_multiple(&mut self, offset: usize, multiple: usize) -> Id {
        // Only its lowest byte, so that a launch with other buffers can reuse the verdict.
        let fields =
            [self.push(Operation::Argument, [offset as u32, 1]), self.constant(multiple as i64)];
        let fields = [self.push(Operation::Remainder, fields), self.constant(0)];
        self.push(Operation::Claim, fields)
    }

    /// The adopted claims and what they need, renumbered, and then the `sites` of those about checks.
    pub fn into_proof(self, sites: &[[u32; 2]]) -> Vec<Step> {
        let (mut is_needed, mut pending) = (vec![false; self.list.len()], self.adopted);
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_needed[id as usize], true) {
                let step = self.list[id as usize];
                pending.extend(&step.fields[..step.operands()]);
            }
        }
        let count =
            |next: &mut Id, &is_needed| Some(std::mem::replace(next, *next + Id::from(is_needed)));
        let new_ids: Vec<_> = is_needed.iter().scan(0, count).collect();
        let needed = self.list.into_iter().zip(is_needed).filter(|&(_, is_needed)| is_needed);
        let renumber = |(mut step, _): (Step, bool)| {
            let operands = step.operands();
            step.fields[..operands].iter_mut().for_each(|id| *id = new_ids[*id as usize]);
            step
        };
        let sites = sites.iter().map(|&fields| (Step { operation: Operation::Site, fields }, true));
        needed.chain(sites).map(renumber).collect()
    }
}
