//! Works a counter out from the cursor that it keeps step with, as a slice's length does with its start.
//!
//! No interval bounds such a counter, since only the cursor's limit ends it.

use std::collections::HashMap;

use super::super::bounds::Bounds;
use super::super::steps::{Range, Steps};
use super::Cursors;
use crate::analysis::comparisons::Comparison;
use crate::analysis::dominance::conditions_on_edge;
use crate::analysis::flow::Flow;
use crate::llvm::{Block, Builder, Opcode, Value};
use crate::passes::optimise::proof::sample::Sample;

/// The most values to look at for one counter and one cursor.
const BUDGET: usize = 400;

pub fn derive<'c>(cursors: &mut Cursors<'_, 'c>, flow: &Flow<'c>) {
    let mut found = Vec::new();
    for header in flow.all_headers() {
        let (entries, latches): (Vec<_>, Vec<_>) =
            header.predecessors().into_iter().partition(|&it| flow.is_forward([it, header]));
        let ([entry], [latch]) = (&entries[..], &latches[..]) else { continue };
        let phis = || header.phis().into_iter();
        for counter in phis().filter(|it| it.ty().bits() == Some(64)) {
            let own = phis().filter(|it| cursors.pointers.contains(it));
            let mut choices = own.flat_map(|cursor| [(cursor, 1), (cursor, -1)]);
            let keeps_step = |&(cursor, sign): &(Value<'c>, i64)| {
                let mut search =
                    Search { cursors, flow, header, assumed: Vec::new(), budget: BUDGET };
                let now = Sum(HashMap::from([(counter, 1), (cursor, -sign)]), 0);
                search
                    .substitute(&now, |phi| phi.on_edge(*latch, header).expect("it is a phi"))
                    .is_some_and(|mut change| {
                        now.0.iter().for_each(|(&term, factor)| change.add(term, -factor));
                        search.is_zero(change)
                    })
            };
            found.extend(
                choices.find(keeps_step).map(|(cursor, sign)| (counter, cursor, sign, *entry)),
            );
        }
    }
    if found.is_empty() {
        return;
    }
    // Where an interval does bound it, that says more.
    let function = flow.order[0].terminator().function();
    let mut bounds = Bounds::new(function, cursors.signature, Steps::default(), None);
    let claims =
        Vec::from_iter(found.iter().map(|it| bounds.claim(it.0, it.0.block(), Range::Small)));
    let sample = Sample::new(bounds.finish(), &cursors.signature.lengths);
    for ((counter, cursor, sign, entry), is_small) in found.into_iter().zip(claims) {
        if !sample.supports(is_small) {
            let first = |phi: Value<'c>| phi.on_edge(entry, phi.block()).expect("it is a phi");
            let builder = Builder::after(counter, function);
            let steps = cursors.distance(&builder, [first(cursor), cursor]);
            let opcode = if sign > 0 { Opcode::Add } else { Opcode::Sub };
            counter.replace_uses(builder.binary(opcode, first(counter), steps));
        }
    }
}

/// Values times their factors, and a constant. A cursor counts in elements.
#[derive(Clone, Default, PartialEq)]
struct Sum<'c>(HashMap<Value<'c>, i64>, i64);

impl<'c> Sum<'c> {
    fn add(&mut self, term: Value<'c>, factor: i64) {
        let own = self.0.entry(term).or_default();
        *own = own.wrapping_add(factor);
        self.0.retain(|_, factor| *factor != 0);
    }
}

struct Search<'a, 'b, 'c> {
    cursors: &'a Cursors<'b, 'c>,
    flow: &'a Flow<'c>,
    header: Block<'c>,
    /// What holds in an inner loop, if it holds on each way into its header.
    assumed: Vec<Sum<'c>>,
    budget: usize,
}

impl<'c> Search<'_, '_, 'c> {
    /// Whether `sum` is 0 on each way through the latest choice among its terms, and so on.
    fn is_zero(&mut self, sum: Sum<'c>) -> bool {
        let place = |it: Value<'c>| {
            let block = self.flow.order.iter().position(|&block| block == it.block());
            (block, it.block().instructions().into_iter().position(|own| own == it))
        };
        let terms = sum.0.keys().copied().filter(|it| it.is_instruction());
        let Some(latest) = terms.max_by_key(|&it| place(it)) else { return sum == Sum::default() };
        let ways = match latest.opcode() {
            Opcode::Phi if self.assumed.contains(&sum) => return true,
            Opcode::Phi if latest.block() != self.header => {
                self.assumed.push(sum.clone());
                let froms = latest.block().predecessors().into_iter();
                Vec::from_iter(froms.map(|from| self.along(&sum, latest.block(), from)))
            }
            Opcode::Select => Vec::from([1, 2].map(|way| {
                let is_alike = |it: Value<'c>| {
                    it.opcode() == Opcode::Select && it.operand(0) == latest.operand(0)
                };
                self.substitute(&sum, |it| if is_alike(it) { it.operand(way) } else { it })
            })),
            _ => return false,
        };
        ways.into_iter().all(|way| way.is_some_and(|way| self.is_zero(way)))
    }

    /// What `sum` is, at the start of `block`, for a thread that comes `from` another.
    fn along(&mut self, sum: &Sum<'c>, block: Block<'c>, from: Block<'c>) -> Option<Sum<'c>> {
        let known = conditions_on_edge(from, block);
        self.substitute(sum, |term| {
            let way = term.on_edge(from, block).unwrap_or(term);
            // LLVM has put the constant in its place in some of the phis.
            let is_fixed = |&&(test, truth): &&(Value<'c>, bool)| {
                let asks = if truth { Comparison::Equal } else { Comparison::Unequal };
                test.comparison().is_some_and(|it| it.0 == asks)
                    && test.operand(0) == way
                    && test.operand(1).as_int().is_some()
            };
            known.iter().find(is_fixed).map_or(way, |(test, _)| test.operand(1))
        })
    }

    fn substitute(
        &mut self,
        sum: &Sum<'c>,
        value: impl Fn(Value<'c>) -> Value<'c>,
    ) -> Option<Sum<'c>> {
        let mut new = Sum(HashMap::new(), sum.1);
        let mut pending =
            Vec::from_iter(sum.0.iter().map(|(&term, &factor)| (value(term), factor)));
        while let Some((next, factor)) = pending.pop() {
            self.budget = self.budget.checked_sub(1)?;
            let constant = || next.operand(1).as_signed();
            match next.opcode() {
                _ if let Some(number) = next.as_signed() => {
                    new.1 = new.1.wrapping_add(number.wrapping_mul(factor))
                }
                // An address that dangles is in no buffer, and each use of `undef` may differ.
                _ if next.is_constant() => return None,
                _ if let Some((count, by)) = self.cursors.step(next) => {
                    let is_forward =
                        count.as_signed().map_or(next.indexing().1, |it| it.wrapping_mul(by) >= 0);
                    is_forward.then_some(())?;
                    pending.extend([(next.operand(0), factor), (count, factor.wrapping_mul(by))]);
                }
                Opcode::Add => pending.extend(next.operands().map(|it| (it, factor))),
                Opcode::Sub => pending.extend(next.operands().zip([factor, factor.wrapping_neg()])),
                Opcode::Xor if constant() == Some(-1) => pending
                    .extend([(next.operand(0), factor.wrapping_neg()), (next.operand(1), factor)]),
                _ => new.add(next, factor),
            }
        }
        Some(new)
    }
}
