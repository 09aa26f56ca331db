//! The most that each `usize` of a function can be, also round its loops and through its local arrays.
//!
//! Each starts at zero, and is raised until none can be more.

use std::collections::{BTreeSet, HashMap};

use super::comparisons::{Comparison, Sign};
use super::dominance::Dominators;
use super::flow::Flow;
use super::ranges::Known;
use crate::llvm::{Block, Opcode, Value};

/// A value that rises more often than this goes straight to the limit of a type.
const MOST_RISES: usize = 12;

/// The most times that values are computed in all.
const MOST_VISITS: usize = 10_000;

/// A test of a counter also tells of the next count, which is computed before it.
const DEPTH: usize = 2;

/// Memory from which the `loads` get only zero, or what one of the `stores` wrote.
pub struct Cell<'c> {
    pub stores: Vec<Value<'c>>,
    pub loads: Vec<Value<'c>>,
}

pub struct Ceilings<'a, 'c> {
    dominators: &'a Dominators<'c>,
    conditions: HashMap<Block<'c>, Vec<(Value<'c>, bool)>>,
    values: HashMap<Value<'c>, u64>,
}

impl<'a, 'c> Ceilings<'a, 'c> {
    /// `None` if that would take long.
    pub fn solve(
        function: Value<'c>,
        dominators: &'a Dominators<'c>,
        cells: &[Cell<'c>],
    ) -> Option<Self> {
        let blocks = Flow::new(function).order;
        let conditions = blocks.iter().map(|&it| (it, dominators.conditions(it))).collect();
        let all = blocks.into_iter().flat_map(Block::instructions);
        let mut wide = Vec::from_iter(all.filter(|it| it.ty().bits() == Some(64)));
        let mut own =
            Self { dominators, conditions, values: wide.iter().map(|&it| (it, 0)).collect() };
        let limits = BTreeSet::from([u8::MAX.into(), u16::MAX.into(), u32::MAX.into(), u64::MAX]);
        let tests = wide.iter().flat_map(|it| it.users());
        let rests =
            BTreeSet::from_iter(tests.filter_map(ends).flatten().chain([1]).chain(limits.clone()));
        let mut rises = HashMap::<_, usize>::new();
        let mut visits = 0;
        while visits + wide.len() <= MOST_VISITS {
            visits += wide.len();
            let (mut loaded, mut has_risen) = (HashMap::new(), false);
            for Cell { stores, loads } in cells {
                let most = stores.iter().map(|it| own.largest(it.operand(0), it.block())).max();
                loaded.extend(loads.iter().map(|&it| (it, most.unwrap_or(0))));
            }
            for &value in &wide {
                let computed = || own.known(value.block()).result(value, DEPTH).unwrap_or(u64::MAX);
                let mut most = loaded.get(&value).copied().unwrap_or_else(computed);
                if most <= own.values[&value] {
                    continue;
                }
                // Each cycle has one of these, which skips to where it may rest.
                if matches!(value.opcode(), Opcode::Phi | Opcode::Load) {
                    let count = rises.entry(value).or_default();
                    *count += 1;
                    let rests = if *count > MOST_RISES { &limits } else { &rests };
                    most = *rests.range(most..).next().expect("the last is the greatest number");
                }
                own.values.insert(value, most);
                has_risen = true;
            }
            if !has_risen {
                return Some(own);
            }
            wide.retain(|it| own.values[it] < u64::MAX);
        }
        None
    }

    fn known(&self, block: Block<'c>) -> Known<'_, 'c> {
        let conditions = self.conditions.get(&block).map_or(&[][..], |it| it);
        Known { dominators: self.dominators, conditions, ceilings: &self.values }
    }

    pub fn largest(&self, value: Value<'c>, block: Block<'c>) -> u64 {
        self.known(block).bound(value, DEPTH)
    }

    /// The result of `test`, if it compares a `usize` with a constant that is more than its ceiling.
    pub fn decide(&self, test: Value<'c>) -> Option<bool> {
        let (comparison, Sign::Unsigned) = test.comparison()? else { return None };
        let (value, constant) = (test.operand(0), test.operand(1).as_int()? as u64);
        let most = self.values.contains_key(&value).then(|| self.largest(value, test.block()))?;
        match comparison {
            Comparison::Less | Comparison::Unequal => (most < constant).then_some(true),
            Comparison::AtLeast | Comparison::Equal => (most < constant).then_some(false),
            Comparison::AtMost => (most <= constant).then_some(true),
            Comparison::Greater => (most <= constant).then_some(false),
        }
    }
}

/// Where the counter that `test` asks about may come to rest.
fn ends(test: Value) -> Option<[u64; 2]> {
    let (comparison, _) = test.comparison()?;
    let is_case = matches!(comparison, Comparison::Equal | Comparison::Unequal)
        && test.operand(0).opcode() != Opcode::Add;
    let end = test.operand(1).as_int().filter(|_| !is_case)? as u64;
    Some([end.saturating_sub(1), end])
}
