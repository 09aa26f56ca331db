//! Follows an integer back to the launch, through the branches that a thread took to reach its use.
//!
//! A value is bounded anew at each use, since a branch in between may have narrowed an operand.

use std::collections::HashMap;
use std::iter::successors;

use kernite_abi::proof::Operation;

use super::Signature;
use super::steps::{Id, Range, Steps};
use crate::analysis::comparisons::{Comparison, Sign};
use crate::analysis::dominance::assumptions;
use crate::analysis::flow::Flow;
use crate::analysis::ranges::trailing_zeros;
use crate::llvm::{Block, Opcode, Value};
use crate::transforms::checks::Check;

/// Past these, a value is taken to be anything. They bound the stack and the time.
const MAX_DEPTH: usize = 96;
const MAX_VISITS: usize = 200_000;

/// What is known at a place: the number of the latest [`Fact`], if there is one.
pub type Scope = Option<usize>;

/// `value`, read with `sign`, is narrowed by `operation` with `bound`.
#[derive(Clone, Copy)]
struct Fact<'c> {
    value: Value<'c>,
    sign: Sign,
    operation: Operation,
    bound: Id,
    /// What `value` is known to differ from.
    unlike: Option<Value<'c>>,
    earlier: Scope,
}

pub struct Bounds<'a, 'c> {
    pub(super) steps: Steps,
    pub(super) entry: Value<'c>,
    pub(super) signature: &'a Signature,
    /// The fault function, if nothing is to be learnt from checks.
    ignored: Option<Value<'c>>,
    facts: Vec<Fact<'c>>,
    scopes: HashMap<Block<'c>, Scope>,
    flow: Flow<'c>,
    known: HashMap<(Value<'c>, Scope), Id>,
    phis: HashMap<Value<'c>, Id>,
    /// A reserved step, with the value and the back edge that it stands for.
    carried: Vec<(Id, Value<'c>, [Block<'c>; 2])>,
    depth: usize,
}

impl<'a, 'c> Bounds<'a, 'c> {
    /// Goes on with `steps`.
    pub fn new(
        entry: Value<'c>,
        signature: &'a Signature,
        steps: Steps,
        ignored: Option<Value<'c>>,
    ) -> Self {
        let mut bounds = Self {
            steps,
            entry,
            signature,
            ignored,
            facts: Vec::new(),
            scopes: HashMap::new(),
            flow: Flow::new(entry),
            known: HashMap::new(),
            phis: HashMap::new(),
            carried: Vec::new(),
            depth: 0,
        };
        for (block, dominator) in bounds.flow.dominators() {
            let scope = match (dominator, &block.predecessors()[..]) {
                (Some(_), &[only]) => bounds.on_edge([only, block]),
                _ => dominator.and_then(|dominator| bounds.scopes[&dominator]),
            };
            let scope = assumptions(block).fold(scope, |scope, it| bounds.given(it, true, scope));
            bounds.scopes.insert(block, scope);
        }
        bounds
    }

    pub fn finish(mut self) -> Steps {
        while let Some((reserved, value, edge)) = self.carried.pop() {
            let scope = self.on_edge(edge);
            let value = self.of(value, scope);
            self.steps.carry(reserved, value);
        }
        self.steps
    }

    /// The claim that `value` is within `range` whenever a thread is in `block`.
    pub fn claim(&mut self, value: Value<'c>, block: Block<'c>, range: Range) -> Id {
        let value = self.within(value, block);
        self.steps.claim(value, range)
    }

    /// The claim that one number is at most another in `block`, if the launch gives both.
    pub fn claim_at_most(&mut self, a: Value<'c>, b: Value<'c>, block: Block<'c>) -> Option<Id> {
        let scope = *self.scopes.get(&block)?;
        let fields = [b, a].map(|it| self.read(it, scope, Sign::Unsigned));
        let is_more = self.steps.push(Operation::Less, fields);
        self.steps.is_uniform(is_more).then(|| self.steps.claim(is_more, Range::Truth(false)))
    }

    pub fn is_uniform(&mut self, value: Value<'c>, block: Block<'c>) -> bool {
        let value = self.within(value, block);
        self.steps.is_uniform(value)
    }

    /// The step that gives `value`, without a sign, if all threads in `block` have the same.
    pub fn uniform(&mut self, value: Value<'c>, block: Block<'c>) -> Option<Id> {
        let id = self.read(value, *self.scopes.get(&block)?, Sign::Unsigned);
        self.steps.is_uniform(id).then_some(id)
    }

    fn within(&mut self, value: Value<'c>, block: Block<'c>) -> Id {
        match self.scopes.get(&block) {
            Some(&scope) => self.of(value, scope),
            None => self.steps.any(),
        }
    }

    pub(super) fn of(&mut self, value: Value<'c>, scope: Scope) -> Id {
        if let Some(&id) = self.known.get(&(value, scope)) {
            return id;
        }
        let is_integer = value.ty().bits().is_some_and(|bits| bits <= 64);
        if !is_integer || self.depth > MAX_DEPTH || self.known.len() > MAX_VISITS {
            return self.steps.any();
        }
        self.depth += 1;
        let is_phi = value.is_instruction() && value.opcode() == Opcode::Phi;
        let mut id = if is_phi { self.of_phi(value) } else { self.compute(value, scope) };
        self.depth -= 1;

        let mut next = scope.filter(|_| !self.steps.is_uniform(id));
        while let Some(fact) = next.map(|number| self.facts[number]) {
            if fact.value == value {
                let read = self.view(id, value, fact.sign);
                id = self.steps.push(fact.operation, [read, fact.bound]);
            }
            next = fact.earlier;
        }
        // Its parts are bounded by this first.
        self.known.insert((value, scope), id);
        if !self.steps.is_uniform(id) {
            id = self.by_coordinates(id, value, scope);
            self.known.insert((value, scope), id);
        }
        id
    }

    fn facts_in(&self, scope: Scope) -> impl Iterator<Item = Fact<'c>> {
        successors(scope, |&it| self.facts[it].earlier).map(|it| self.facts[it])
    }

    /// How branches have narrowed `value`.
    pub(super) fn limits(
        &self,
        value: Value<'c>,
        scope: Scope,
    ) -> impl Iterator<Item = (Operation, Id)> {
        self.facts_in(scope).filter(move |it| it.value == value).map(|it| (it.operation, it.bound))
    }

    /// The values that branches have narrowed.
    pub(super) fn tested(&self, scope: Scope) -> impl Iterator<Item = Value<'c>> {
        self.facts_in(scope).map(|fact| fact.value)
    }

    /// Whether a branch has shown that two numbers differ, before or after they were widened.
    pub(super) fn are_unequal(&self, pair: [Value<'c>; 2], scope: Scope) -> bool {
        let is_widened = pair.iter().all(|it| it.opcode() == Opcode::ZExt);
        self.facts_in(scope).any(|fact| (fact.value, fact.unlike) == (pair[0], Some(pair[1])))
            || is_widened && self.are_unequal(pair.map(|it| it.operand(0)), scope)
    }

    /// `value` as the number that it is when it is read with `sign`.
    pub(super) fn read(&mut self, value: Value<'c>, scope: Scope, sign: Sign) -> Id {
        let id = self.of(value, scope);
        self.view(id, value, sign)
    }

    pub(super) fn view(&mut self, id: Id, value: Value<'c>, sign: Sign) -> Id {
        let view = if sign == Sign::Signed { Operation::Signed } else { Operation::Unsigned };
        match value.ty().bits() {
            Some(bits @ ..=64) => self.steps.push(view, [id, bits]),
            _ => unreachable!("only integers of up to 64 bits are read"),
        }
    }

    fn of_phi(&mut self, phi: Value<'c>) -> Id {
        if let Some(&id) = self.phis.get(&phi) {
            return id;
        }
        let mut ways = Vec::new();
        for (value, from) in phi.incoming() {
            let edge = [from, phi.block()];
            if self.flow.is_forward(edge) {
                let scope = self.on_edge(edge);
                ways.push(self.of(value, scope));
            } else if self.flow.reaches(from) {
                ways.push(self.steps.reserve());
                self.carried.push((ways[ways.len() - 1], value, edge));
            }
        }
        let either = ways.into_iter().reduce(|a, b| self.steps.push(Operation::Either, [a, b]));
        let mut id = either.expect("its block can be reached");
        // What is left of a slice after each of its `chunks_exact` is a whole chunk, unless it is nothing.
        let counts_down = |way: Value| {
            way.opcode() == Opcode::Add && way.operand(1).as_signed().is_some_and(i64::is_negative)
        };
        if let zeros @ 1..32 = trailing_zeros(phi)
            && phi.operands().any(counts_down)
        {
            id = self.view(id, phi, Sign::Unsigned);
            let chunk = 1 << zeros;
            for (operation, by) in [
                (Operation::Add, chunk - 1),
                (Operation::Divide, chunk),
                (Operation::Multiply, chunk),
            ] {
                id = self.with_constant(operation, id, by);
            }
        }
        self.phis.insert(phi, id);
        id
    }

    fn on_edge(&mut self, [from, to]: [Block<'c>; 2]) -> Scope {
        let (scope, successors) = (self.scopes[&from], from.successors());
        let is_ignored = self.ignored.is_some_and(|fault| Check::ending(from, fault).is_some());
        match from.terminator().condition() {
            Some(condition) if successors[0] != successors[1] && !is_ignored => {
                self.given(condition, successors[0] == to, scope)
            }
            _ => scope,
        }
    }

    /// `scope`, with what follows from `condition` having the value `truth`.
    pub(super) fn given(&mut self, condition: Value<'c>, truth: bool, scope: Scope) -> Scope {
        if let Some([a, b]) = condition.parts_that_are(truth) {
            let scope = self.given(a, truth, scope);
            return self.given(b, truth, scope);
        }
        if condition.opcode() == Opcode::FCmp {
            let limits = self.float_limits(condition, truth, scope).into_iter();
            return limits.fold(scope, |earlier, (value, operation, bound)| {
                self.note(Fact {
                    value,
                    sign: Sign::Signed,
                    operation,
                    bound,
                    unlike: None,
                    earlier,
                })
            });
        }
        let Some((comparison, sign)) = condition.comparison() else { return scope };
        let (left, right) = (condition.operand(0), condition.operand(1));
        if left.ty().bits().is_none_or(|bits| bits > 64) {
            return scope;
        }
        let comparison = if truth { comparison } else { comparison.negated() };
        let mut latest = scope;
        for (value, comparison, other) in
            [(left, comparison, right), (right, comparison.swapped(), left)]
        {
            if value.is_constant() {
                continue;
            }
            let limits: &[_] = match comparison {
                Comparison::Less => &[(Operation::AtMost, -1)],
                Comparison::AtMost => &[(Operation::AtMost, 0)],
                Comparison::Equal => &[(Operation::AtMost, 0), (Operation::AtLeast, 0)],
                Comparison::Unequal => &[(Operation::Unlike, 0)],
                Comparison::AtLeast => &[(Operation::AtLeast, 0)],
                Comparison::Greater => &[(Operation::AtLeast, 1)],
            };
            for &(operation, margin) in limits {
                let mut bound = self.read(other, scope, sign);
                if margin != 0 {
                    let margin = self.steps.constant(margin);
                    bound = self.steps.push(Operation::Add, [bound, margin]);
                }
                let unlike = (margin != 0 || operation == Operation::Unlike).then_some(other);
                latest = self.note(Fact { value, sign, operation, bound, unlike, earlier: latest });
                // `x + 1 < width` also tells of `x`.
                if sign == Sign::Unsigned
                    && value.opcode() == Opcode::Add
                    && value.cannot_wrap()
                    && let Some(step @ 0..) = value.operand(1).as_signed()
                {
                    let (value, bound) =
                        (value.operand(0), self.with_constant(Operation::Add, bound, -step));
                    let (unlike, earlier) = (None, latest);
                    latest = self.note(Fact { value, sign, operation, bound, unlike, earlier });
                }
            }
        }
        latest
    }

    fn note(&mut self, fact: Fact<'c>) -> Scope {
        self.facts.push(fact);
        Some(self.facts.len() - 1)
    }
}
