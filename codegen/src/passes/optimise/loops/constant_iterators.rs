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
/// A loop with more turns than these few may have only so many instructions in all its copies.
const FEW_TURNS: usize = 16;
const LARGEST_LOOP: usize = 4_000;
/// The most instructions in all copies, before those go that no turn reaches.
const LARGEST_NEST: usize = 20_000;
/// The most instructions to run.
const BUDGET: usize = 200_000;
/// How often the turns are counted, each time without the outermost loop that was too large.
const ATTEMPTS: usize = 3;
/// The same for a loop that indexes no array, and so only loses its iterator's steps.
const LARGEST_PLAIN_LOOP: usize = 1_500;

/// Returns whether there was such a loop.
pub fn unroll(module: &Module) -> Result<bool> {
    let mut has_changed = false;
    for function in module.definitions() {
        let flow = Flow::new(function);
        let counts = plan(module, &flow);
        if counts.is_empty() {
            continue;
        }
        module.run_on(function, "reg2mem")?;
        for (header, turns) in counts.into_iter().rev() {
            peel(header, turns);
        }
        // The loops that are left go once the copies have shown that no thread gets there.
        module.run_on(function, "sroa,instcombine<no-verify-fixpoint>,simplifycfg")?;
        has_changed = true;
    }
    Ok(has_changed)
}

/// Puts copies of a loop's first `turns` before it. No value may be in a register.
fn peel(header: Block, turns: usize) {
    let flow = Flow::new(header.terminator().function());
    let body = Vec::from_iter(flow.blocks_of(header));
    let mut entries = header.predecessors();
    entries.retain(|it| !body.contains(it));
    for _ in 0..turns {
        let copies = HashMap::<_, _>::from_iter(body.iter().map(|&it| (it, it.duplicate())));
        for &copy in body.iter().map(|it| &copies[it]) {
            for to in copy.successors().into_iter().filter(|&to| to != header) {
                copies.get(&to).inspect(|&&own| copy.redirect(to, own));
            }
        }
        entries.iter().for_each(|from| from.redirect(header, copies[&header]));
        entries = body
            .iter()
            .map(|it| copies[it])
            .filter(|it| it.successors().contains(&header))
            .collect();
        entries.iter().for_each(|latch| latch.terminator().remove_metadata("llvm.loop"));
    }
}

/// The loops to write out, each with its turns.
fn plan<'c>(module: &Module<'c>, flow: &Flow<'c>) -> Vec<(Block<'c>, usize)> {
    let has_locals = flow.order[0].instructions().iter().any(|it| it.opcode() == Opcode::Alloca);
    let most_turns = |header: Block<'c>| {
        let size = body(header, flow).count();
        let most = if back_edges(flow, header).into_iter().any(Value::limits_unrolling) {
            0
        } else if has_locals && gains::by_constant_counter(header, false) {
            (LARGEST_LOOP / size).clamp(FEW_TURNS, MOST_TURNS)
        } else {
            usize::from(has_state(header)) * (LARGEST_PLAIN_LOOP / size).min(2 * FEW_TURNS)
        };
        (most > 1).then_some((header, most))
    };
    let limits = HashMap::from_iter(flow.all_headers().into_iter().filter_map(most_turns));
    let mut wanted = flow.all_headers();
    wanted.retain(|it| limits.contains_key(it));
    for _ in 0..ATTEMPTS {
        if wanted.is_empty() {
            break;
        }
        let entries = HashMap::from([(flow.order[0], Vec::new())]);
        let turns = wanted.iter().map(|&it| (it, 0)).collect();
        let mut run = Run {
            module,
            flow,
            known: HashMap::new(),
            entries,
            limits: &limits,
            turns,
            budget: BUDGET,
        };
        run.region(None);
        wanted.retain(|it| run.turns.contains_key(it));
        let count = |header: &Block<'_>| run.turns.get(header).copied().filter(|&it| it > 1);
        let size_of = |block: Block<'c>| {
            let counts = flow.headers(block).iter().filter_map(count).reduce(usize::saturating_mul);
            counts.map_or(0, |copies| copies.saturating_mul(block.instructions().len()))
        };
        let mut nests = HashMap::<_, usize>::new();
        for &block in &flow.order {
            if let Some(outer) =
                flow.headers(block).into_iter().rfind(|it| run.turns.contains_key(it))
            {
                nests
                    .entry(outer)
                    .and_modify(|it| *it = it.saturating_add(size_of(block)))
                    .or_insert(size_of(block));
            }
        }
        if run.budget > 0
            && nests.values().fold(0, |sum, &it| it.saturating_add(sum)) <= LARGEST_NEST
        {
            return wanted.into_iter().filter_map(|it| Some((it, count(&it)?))).collect();
        }
        // The loops inside the largest may still fit.
        let largest = wanted.iter().copied().max_by_key(|it| nests.get(it));
        wanted.retain(|&it| Some(it) != largest);
    }
    Vec::new()
}

/// Whether a loop carries an integer that starts from a constant and is no plain counter, as an adapter's state is.
fn has_state(header: Block) -> bool {
    let mut phis = header.phis().into_iter();
    phis.any(|phi| {
        let is_step = |it: Value| it.opcode() == Opcode::Add && it.operand(0) == phi;
        phi.ty().is_int_type()
            && phi.operands().any(|it| it.as_int().is_some())
            && !phi.operands().any(is_step)
    })
}

fn body<'c>(header: Block<'c>, flow: &Flow<'c>) -> impl Iterator<Item = Value<'c>> {
    flow.blocks_of(header).flat_map(Block::instructions)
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
    /// The most turns that each loop may have.
    limits: &'a HashMap<Block<'c>, usize>,
    /// The most turns that each loop has had, if it is to be written out.
    turns: HashMap<Block<'c>, usize>,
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
        if let Some(&most) = self.turns.get(&header) {
            let most_turns = self.limits[&header];
            let ends = |_: &usize| {
                self.region(Some(header));
                !self.entries.contains_key(&header)
            };
            match (1..=most_turns).find(ends) {
                Some(turns) => self.turns.insert(header, most.max(turns)),
                None => self.turns.remove(&header),
            };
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
            let phis = to.phis().into_iter();
            let own = Vec::from_iter(phis.map(|phi| self.of(phi.on_edge(block, to)?)));
            let agreed = self.entries.entry(to).or_insert_with(|| own.clone());
            agreed
                .iter_mut()
                .zip(own)
                .for_each(|(agreed, own)| *agreed = agreed.filter(|_| *agreed == own));
        }
    }

    fn compute(&self, instruction: Value<'c>) -> Option<u64> {
        if instruction.opcode() == Opcode::Alloca {
            // Any addresses will do that are far apart.
            return Some((self.known.len() as u64 + 1) << 32);
        } else if instruction.opcode() == Opcode::GetElementPtr && instruction.operand_count() == 2
        {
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
