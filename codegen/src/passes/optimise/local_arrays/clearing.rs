//! Drops the first values of a stack's array, which Rust asks for and nothing reads.
//!
//! All elements below an index have been written if the index started small, and only ever grew
//! past an element that had just been stored.

use std::collections::HashMap;
use std::ops::Range;

use super::accesses::{Access, Offset, Variable};
use crate::llvm::{Opcode, Value};

/// With steps this small, no index of 64 bits lives to wrap round.
const LARGEST_STEP: u64 = 64;

/// Some bytes of the element `index + past`, in an array of this `stride`.
struct Element<'c> {
    instruction: Value<'c>,
    index: Value<'c>,
    past: i64,
    stride: i64,
    bytes: Range<i64>,
}

pub fn remove(variable: &Variable) -> bool {
    let (fixed, varying): (Vec<_>, Vec<_>) =
        variable.accesses.iter().partition(|it| it.fixed().is_some());
    let stores = Vec::from_iter(varying.iter().filter(|it| it.writes).flat_map(|it| element(it)));
    let fixed_reads = fixed.iter().filter(|it| !it.writes).flat_map(|it| it.fixed());
    let mut kept = fixed_reads.map(|it| it.end).max().unwrap_or(0);
    // A first value is written before all of these.
    let mut later = Vec::from_iter(varying.iter().map(|it| it.instruction));
    for load in varying.iter().filter(|it| !it.writes) {
        let Some(load) = element(load) else { return false };
        let mut search = Search { variable, load: &load, stores: &stores, phis: HashMap::new() };
        let Some(first) = search.unwritten(load.index, load.past + 1, load.instruction) else {
            return false;
        };
        kept = kept.max(first.saturating_mul(load.stride).max(0) as usize);
        later.extend(search.phis.into_keys());
    }

    let is_first =
        |it: &&Access| later.iter().all(|&to| variable.dominators.precedes(it.instruction, to));
    let mut has_changed = false;
    for write in Vec::from_iter(fixed.into_iter().filter(|it| it.writes).filter(is_first)) {
        let (own, Range { start, end }) = (write.instruction, write.fixed().expect("it is"));
        if start >= kept {
            own.erase();
        } else if own.is_call() && end > kept {
            own.set_operand(2, own.operand(2).ty().constant(kept - start));
        } else {
            continue;
        }
        has_changed = true;
    }
    has_changed
}

fn element<'c>(access: &Access<'c>) -> Option<Element<'c>> {
    let Offset { constant, indices } = access.offset.as_ref()?;
    let [(index, stride)] = indices[..] else { return None };
    let ((index, past), start) = (split(index), constant.rem_euclid(stride));
    let bytes = start..start.checked_add(access.bytes.try_into().ok()?)?;
    let (instruction, past) = (access.instruction, past + constant.div_euclid(stride));
    (bytes.end <= stride).then_some(Element { instruction, index, past, stride, bytes })
}

/// `value` as another one and a small constant that is added to it.
fn split(value: Value) -> (Value, i64) {
    if (value.opcode() == Opcode::Add || value.is_disjoint_or())
        && let Some(step) =
            value.operand(1).as_signed().filter(|it| it.unsigned_abs() <= LARGEST_STEP)
    {
        let (base, past) = split(value.operand(0));
        return (base, past + step);
    }
    (value, 0)
}

struct Search<'a, 'c> {
    variable: &'a Variable<'a, 'c>,
    load: &'a Element<'c>,
    stores: &'a [Element<'c>],
    /// The phis and selects that have been followed, each with the `past` that is taken to hold.
    phis: HashMap<Value<'c>, i64>,
}

impl<'c> Search<'_, 'c> {
    /// How many first elements may lack a store, of those below `index + past` at the instruction `at`.
    fn unwritten(&mut self, index: Value<'c>, past: i64, at: Value<'c>) -> Option<i64> {
        let (index, own) = split(index);
        let mut past = past + own;
        if let Some(number) = index.as_signed() {
            return number.checked_add(past);
        }
        let load = self.load;
        while self.stores.iter().any(|it| {
            (it.index, it.past, it.stride) == (index, past - 1, load.stride)
                && (it.bytes.start <= load.bytes.start && load.bytes.end <= it.bytes.end)
                && self.variable.dominators.precedes(it.instruction, at)
        }) {
            past -= 1;
        }
        let ways = match index.is_instruction().then(|| index.opcode())? {
            // A push without a branch.
            Opcode::Add => {
                let is_flag =
                    |it: Value| it.opcode() == Opcode::ZExt && it.operand(0).ty().bits() == Some(1);
                let flag = (0..2).find(|&side| is_flag(index.operand(side)))?;
                return self.unwritten(index.operand(1 - flag), past + 1, at);
            }
            Opcode::Select => vec![(index.operand(1), index), (index.operand(2), index)],
            Opcode::Phi => {
                index.incoming().into_iter().map(|(it, from)| (it, from.terminator())).collect()
            }
            _ => return None,
        };
        if let Some(&assumed) = self.phis.get(&index) {
            return (past <= assumed).then_some(0);
        }
        self.phis.insert(index, past.max(0));
        let mut each = ways.into_iter().map(|(way, at)| self.unwritten(way, past.max(0), at));
        each.try_fold(0, |most, own| Some(own?.max(most)))
    }
}
