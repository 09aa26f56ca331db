//! Has a warp's lanes meet in each turn of a loop, although some of them may leave it on the way.
//!
//! `ptxas` reconverges where all ways meet, which would be after the loop. So the ways out pass the place
//! at which the others meet, and an empty line of assembly there keeps LLVM from undoing that.

use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::kernel;
use crate::llvm::{AttributeLoc, Block, Builder, Module, Value};
use crate::support::failure::Result;
use crate::transforms::checks::Check;
use crate::transforms::{latches, slots};

const ALIGN: usize = 4;

pub fn in_each_turn(module: &Module) -> Result<()> {
    let fault = kernel::fault(module);
    for function in module.definitions() {
        for find in [Funnel::after_loop, Funnel::at_latch] {
            let flow = Flow::new(function);
            let funnels = Vec::from_iter(
                flow.all_headers().into_iter().filter_map(|it| find(it, &flow, fault)),
            );
            if funnels.is_empty() {
                continue;
            }
            let slots = slots::demote(module, function)?;
            let (flow, live) = (Flow::new(function), slots::live(&slots));
            for Funnel { header, .. } in &funnels {
                // A way that does not set one would otherwise carry the last turn's value.
                let builder = Builder::before(header.instructions()[0]);
                for slot in slots
                    .iter()
                    .filter(|it| !live.get(header).is_some_and(|live| live.contains(it)))
                {
                    builder.store(slot.allocated_type().poison(), *slot, slot.align());
                }
            }
            funnels.iter().for_each(|it| it.build(module, &flow));
            module.run_on(function, "sroa,simplifycfg")?;
        }
    }
    Ok(())
}

/// A block, and the number of a successor. That outlasts the splitting of the edge.
type Exit<'c> = (Block<'c>, usize);

/// The ways out of the loop with this `header` that are no checks, and are in no loop inside it.
fn exits<'c>(header: Block<'c>, flow: &Flow<'c>, fault: Value<'c>) -> Vec<Exit<'c>> {
    let is_own = |&block: &Block<'c>| {
        flow.headers(block).first() == Some(&header) && Check::ending(block, fault).is_none()
    };
    let ways = |from: Block<'c>| (0..from.successors().len()).map(move |way| (from, way));
    let ways = flow.order.iter().copied().filter(is_own).flat_map(ways);
    ways.filter(|&(from, way)| !flow.headers(from.successors()[way]).contains(&header)).collect()
}

/// Edges that are to pass one block.
struct Funnel<'c> {
    header: Block<'c>,
    exits: Vec<Exit<'c>>,
    /// Where the ways that stay in the loop meet, if they pass it too: the only latch, or else the header.
    join: Option<Block<'c>>,
}

impl<'c> Funnel<'c> {
    /// For a search whose one outcome also ends the loop round it, as `?` does.
    fn after_loop(header: Block<'c>, flow: &Flow<'c>, fault: Value<'c>) -> Option<Self> {
        let (outer, exits) = (*flow.headers(header).get(1)?, exits(header, flow, fault));
        let stays = |&(from, way): &Exit<'c>| flow.headers(from.successors()[way]).contains(&outer);
        (exits.iter().any(stays) && !exits.iter().all(stays)).then_some(Self {
            header,
            exits,
            join: None,
        })
    }

    /// For a loop with a way out that only some turns pass.
    fn at_latch(header: Block<'c>, flow: &Flow<'c>, fault: Value<'c>) -> Option<Self> {
        let latches = flow.latches(header)?;
        let join = match latches[..] {
            [latch] => {
                // LLVM cannot join a split edge again if its loop has a description.
                let last = match latch.predecessors()[..] {
                    [only] if latch.instructions().len() == 1 => only,
                    _ => latch,
                };
                latches::is_meeting_place(last, header).then_some(last)?
            }
            _ => header,
        };
        let (dominators, mut exits) = (Dominators::new(flow), exits(header, flow, fault));
        exits.retain(|(from, _)| {
            !latches.iter().all(|&it| dominators.is_available(from.terminator(), it))
        });
        (!exits.is_empty()).then_some(Self { header, exits, join: Some(join) })
    }

    /// No value may be in a register.
    fn build(&self, module: &Module<'c>, flow: &Flow<'c>) {
        let (function, word) = (self.header.terminator().function(), module.context.int(32));
        let way = Builder::before(function.first_instruction()).alloca(word, ALIGN);
        let flag = module.context.int(1);
        let is_first = Builder::before(way).alloca(flag, 1);
        let leaving = self.exits.iter().map(|&(from, way)| [from, from.successors()[way]]);
        let staying = self
            .join
            .into_iter()
            .flat_map(|join| join.predecessors().into_iter().map(move |from| [from, join]));
        let staying = staying.filter(|&[from, _]| flow.headers(from).contains(&self.header));
        let (edges, meeting, mut cases) =
            (Vec::from_iter(staying.chain(leaving)), function.add_block(), Vec::new());
        for [from, to] in edges {
            let number = cases.iter().position(|&(_, it)| it == to).unwrap_or(cases.len());
            cases.extend((number == cases.len()).then_some((number, to)));
            let choice = function.add_block();
            Builder::at_end(choice).store(word.constant(number), way, ALIGN);
            Builder::at_end(choice).store(flag.constant((number == 0).into()), is_first, 1);
            Builder::at_end(choice).jump(meeting);
            from.redirect(to, choice);
        }
        let builder = Builder::at_end(meeting);
        let line = builder.assembly("", "", module.context.void().function(&[]), &[]);
        line.add_attributes(AttributeLoc::Function, &["convergent"]);
        // `ptxas` would load the address of each of three ways from a table, in every turn.
        let (leaving, stays) = (function.add_block(), builder.load(flag, is_first, 1));
        builder.branch(stays, cases[0].1, leaving);
        let builder = Builder::at_end(leaving);
        let ((_, last), others) = cases[1..].split_last().unwrap_or((&cases[0], &[]));
        builder.switch(builder.load(word, way, ALIGN), others, *last);
    }
}
