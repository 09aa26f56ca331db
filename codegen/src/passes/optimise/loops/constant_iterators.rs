//! Writes out the loops that LLVM cannot count, though constants decide them, as for a `flat_map` or a
//! `filter` of short ranges. The local arrays that they index could otherwise not be registers.
//!
//! The turns are counted by running the function on what is known. A wrong count costs only speed.

use std::collections::HashMap;

use crate::analysis::arithmetic::evaluate;
use crate::analysis::flow::Flow;
use crate::analysis::loops::gains;
use crate::llvm::{Block, Module, Opcode, Value};
use crate::support::failure::Result;

const MOST_TURNS: usize = 64;
/// The most instructions in all copies, before those go that no turn reaches.
const LARGEST_NEST: usize = 20_000;
/// The most instructions to run.
const BUDGET: usize = 200_000;

/// Returns whether there was such a loop.
pub fn unroll(module: &Module) -> Result<bool> {
    let mut has_changed = false;
    for function in module.definitions() {
        let mut locals = function.blocks()[0].instructions();
        locals.retain(|it| it.opcode() == Opcode::Alloca);
        if locals.is_empty() {
            continue;
        }
        let flow = Flow::new(function);
        // Any addresses will do that are far apart.
        let known = locals.into_iter().zip((1..).map(|number| number << 32)).collect();
        let (entries, turns) = (HashMap::from([(flow.order[0], Vec::new())]), HashMap::new());
        let mut run = Run { module, flow: &flow, known, entries, turns, budget: BUDGET };
        run.region(None);
        let count = |header: &Block<'_>| run.turns.get(header).copied().flatten();
        let copies =
            |block| flow.headers(block).iter().filter_map(count).fold(1, usize::saturating_mul);
        let copied = flow.order.iter().filter(|&&it| copies(it) > 1);
        let size = copied
            .map(|&it| copies(it).saturating_mul(it.instructions().len()))
            .fold(0, usize::saturating_add);
        if run.budget == 0 || !(1..=LARGEST_NEST).contains(&size) {
            continue;
        }
        for (&header, turns) in
            flow.order.iter().filter_map(|it| Some((it, count(it).filter(|&it| it > 1)?)))
        {
            let turns = module.context.int(32).constant(turns);
            Value::describe_loop(&back_edges(&flow, header), "llvm.loop.unroll.count", Some(turns));
        }
        module.run_on(function, "loop-unroll<O3>,sccp,simplifycfg")?;
        has_changed = true;
    }
    Ok(has_changed)
}

fn back_edges<'c>(flow: &Flow<'c>, header: Block<'c>) -> Vec<Value<'c>> {
    flow.latches(header).into_iter().flatten().map(Block::terminator).collect()
}

struct Run<'a, 'c> {
    module: &'a Module<'c>,
    flow: &'a Flow<'c>,
    known: HashMap<Value<'c>, u64>,
    /// The blocks that are yet to run, each with the values of its phis on which all ways agree.
    entries: HashMap<Block<'c>, Vec<Option<u64>>>,
    /// The most turns that each loop has had, or `None` if it is not to be written out.
    turns: HashMap<Block<'c>, Option<usize>>,
    budget: usize,
}

impl<'c> Run<'_, 'c> {
    /// Runs one turn of the loop with this `header`, or else the whole function.
    fn region(&mut self, header: Option<Block<'c>>) {
        for &block in &self.flow.order {
            if self.entries.contains_key(&block) {
                match &self.flow.headers(block)[..] {
                    around if around.first().copied() == header => self.block(block),
                    [own, around @ ..] if *own == block && around.first().copied() == header => {
                        self.repeat(block)
                    }
                    _ => {}
                }
            }
        }
    }

    fn repeat(&mut self, header: Block<'c>) {
        let flow = self.flow;
        let is_wanted = || {
            !back_edges(flow, header).into_iter().any(Value::limits_unrolling)
                && gains::by_constant_counter(header)
        };
        let mut most = *self.turns.entry(header).or_insert_with(|| is_wanted().then_some(0));
        if most.is_some() {
            let ends = |_: &usize| {
                self.region(Some(header));
                !self.entries.contains_key(&header)
            };
            most = (1..=MOST_TURNS).find(ends).and_then(|turns| most.max(Some(turns)));
            self.turns.insert(header, most);
        }
        if let Some(phis) = self.entries.get_mut(&header) {
            phis.fill(None);
            self.region(Some(header));
            self.entries.remove(&header);
        }
    }

    fn block(&mut self, block: Block<'c>) {
        let (mut phis, instructions) =
            (self.entries.remove(&block).into_iter().flatten(), block.instructions());
        self.budget = self.budget.saturating_sub(instructions.len());
        if self.budget == 0 {
            return;
        }
        for instruction in instructions {
            match phis.next().unwrap_or_else(|| self.compute(instruction)) {
                Some(result) => self.known.insert(instruction, result),
                None => self.known.remove(&instruction),
            };
        }
        let (branch, ways) = (block.terminator(), block.successors());
        let taken = (ways.len() > 1).then(|| self.of(branch.operand(0))).flatten().map(|tested| {
            if branch.opcode() != Opcode::Switch {
                return ways[usize::from(tested == 0)];
            }
            ways[branch
                .cases()
                .into_iter()
                .position(|it| self.of(it) == Some(tested))
                .map_or(0, |it| it + 1)]
        });
        for to in ways.into_iter().filter(|&to| taken.is_none_or(|taken| taken == to)) {
            let phis = to.instructions().into_iter().take_while(|it| it.opcode() == Opcode::Phi);
            let own = Vec::from_iter(phis.map(|phi| self.of(phi.on_edge(block, to)?)));
            let agreed = self.entries.entry(to).or_insert_with(|| own.clone());
            agreed
                .iter_mut()
                .zip(own)
                .for_each(|(agreed, own)| *agreed = agreed.filter(|_| *agreed == own));
        }
    }

    fn compute(&self, instruction: Value<'c>) -> Option<u64> {
        if instruction.opcode() == Opcode::GetElementPtr && instruction.operand_count() == 2 {
            let stride = self.module.size_of(instruction.indexing().0) as u64;
            return Some(
                self.of(instruction.operand(0))?
                    .wrapping_add(self.of(instruction.operand(1))?.wrapping_mul(stride)),
            );
        }
        evaluate(instruction, |operand| self.of(operand))
    }

    fn of(&self, value: Value<'c>) -> Option<u64> {
        let is_nothing = value.is_undefined() || value.ty().is_pointer_type() && value.is_null();
        value
            .as_int()
            .map(|it| it as u64)
            .or(is_nothing.then_some(0))
            .or_else(|| self.known.get(&value).copied())
    }
}
