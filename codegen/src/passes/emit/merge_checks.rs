//! Makes the checks of a straight run of code one branch, at the place of the first.
//!
//! A check between two loads keeps the second from starting until the first is used. What a
//! launch wrote before a panic is unspecified, so a later check may fail early. The cold path
//! works out which came first. No check passes an atomic, a barrier, a call or another check.

use std::collections::HashSet;

use crate::analysis::comparisons::{Comparison, Sign};
use crate::analysis::flow::Flow;
use crate::kernel;
use crate::llvm::{Block, Builder, IntPredicate, Machine, Module, Opcode, Value, made};
use crate::support::failure::Result;
use crate::transforms::checks::{Check, Copies, can_run_early};

/// Each comparison of a group keeps an index in registers from the group's start.
const MAX_TERMS: usize = 12;

/// After this many instructions a branch costs less than those registers.
const MAX_GAP: usize = 96;

pub fn merge(module: &Module, machine: Option<&Machine>) -> Result<()> {
    let (fault, mut has_merged) = (kernel::fault(module), false);
    for function in module.definitions() {
        let (mut grouped, mut groups) = (HashSet::new(), Vec::new());
        for block in Flow::new(function).order {
            if let Some(first) = Check::ending(block, fault).filter(|_| !grouped.contains(&block)) {
                let group = Group::starting_with(first, fault);
                grouped.extend(group.checks.iter().map(|check| check.branch.block()));
                groups.push(group);
            }
        }
        for group in groups.into_iter().filter(|group| group.checks.len() > 1) {
            group.merge();
            has_merged = true;
        }
    }
    if has_merged {
        // Not instcombine, which would compare the largest index: twice the work in 64 bits.
        let tidy = "function(simplifycfg,early-cse,instsimplify,adce)";
        machine.map_or_else(|| module.run(tidy), |machine| module.run_for(machine, tidy))?;
    }
    Ok(())
}

struct Group<'c> {
    checks: Vec<Check<'c>>,
    /// What they ask, in the order of each term's first check.
    terms: Vec<Term<'c>>,
    /// The instructions after the first check that could run before it.
    movable: HashSet<Value<'c>>,
}

enum Term<'c> {
    /// `base + offset < len`, for each offset.
    Bounds {
        base: Value<'c>,
        len: Value<'c>,
        offsets: Vec<i32>,
    },
    Other(Check<'c>),
}

impl<'c> Group<'c> {
    fn starting_with(first: Check<'c>, fault: Value<'c>) -> Self {
        let mut group = Self { checks: Vec::new(), terms: Vec::new(), movable: HashSet::new() };
        let (mut fixed, mut next) = (HashSet::new(), Some(first));
        while let Some(check) = next.filter(|_| group.terms.len() < MAX_TERMS) {
            group.add(check);
            next = group.reach(check.next, fault, &mut fixed);
        }
        group
    }

    /// The check that ends `block`, if it can join. `fixed` collects what cannot run early.
    fn reach(
        &mut self,
        block: Block<'c>,
        fault: Value<'c>,
        fixed: &mut HashSet<Value<'c>>,
    ) -> Option<Check<'c>> {
        let check = Check::ending(block, fault).filter(|_| block.predecessors().len() == 1)?;
        let instructions = block.instructions();
        if instructions.len() > MAX_GAP || instructions.iter().copied().any(stops_checks) {
            return None;
        }
        for instruction in instructions {
            if can_run_early(instruction) && !instruction.operands().any(|it| fixed.contains(&it)) {
                self.movable.insert(instruction);
            } else {
                fixed.insert(instruction);
            }
        }
        let mut needs = check.fault.arguments().into_iter().chain([check.condition()]);
        needs.all(|value| is_known_early(value, check, fixed)).then_some(check)
    }

    fn add(&mut self, check: Check<'c>) {
        self.checks.push(check);
        let Some((index, len)) = bounds_of(check) else {
            return self.terms.push(Term::Other(check));
        };
        let (base, offset) = split_offset(index);
        for term in &mut self.terms {
            if let Term::Bounds { base: own_base, len: own_len, offsets } = term
                && (*own_base, *own_len) == (base, len)
            {
                return offsets.push(offset);
            }
        }
        self.terms.push(Term::Bounds { base, len, offsets: vec![offset] });
    }

    fn merge(self) {
        let first = self.checks[0];
        let hot = Builder::before(first.branch);
        let mut copies = Copies::new(self.movable.clone());
        // A term may be poison once an earlier one has failed.
        let terms: Vec<_> = self.terms.iter().map(|term| term.holds(&hot, &mut copies)).collect();
        let all = terms.into_iter().reduce(|earlier, later| both(&hot, earlier, later));

        let exit = first.branch.function().add_block();
        let cold = Builder::at_end(exit).located_at(first.fault);
        let mut copies = Copies::new(self.movable);
        let mut chosen: Vec<Value> = Vec::new();
        for &check in self.checks.iter().rev() {
            let passes = check.passes(&cold, copies.of(&cold, check.condition()));
            for (index, own) in check.arguments(&cold, &mut copies).into_iter().enumerate() {
                match chosen.get_mut(index) {
                    Some(later) => *later = cold.select(passes, *later, own),
                    None => chosen.push(own),
                }
            }
        }
        cold.add_copy(first.fault, &chosen);
        made(cold.build_unreachable());

        self.checks[1..].iter().for_each(|check| check.disarm());
        let head = Builder::at_end(first.bypass()).located_at(first.branch);
        head.branch(all.expect("a group has terms"), first.branch.block(), exit);
    }
}

/// Whether `value`, as `check` or its fault sees it, needs nothing that is `fixed`.
fn is_known_early<'c>(value: Value<'c>, check: Check<'c>, fixed: &HashSet<Value<'c>>) -> bool {
    match value.on_edge(check.branch.block(), check.fault.block()) {
        Some(incoming) => !fixed.contains(&incoming),
        None => value.operands().all(|operand| is_known_early(operand, check, fixed)),
    }
}

impl<'c> Term<'c> {
    fn holds(&self, builder: &Builder<'c>, copies: &mut Copies<'c>) -> Value<'c> {
        let (base, len, offsets) = match self {
            Self::Other(check) => {
                return check.passes(builder, copies.of(builder, check.condition()));
            }
            Self::Bounds { base, len, offsets } => {
                (copies.of(builder, *base), copies.of(builder, *len), offsets)
            }
        };
        let mut offsets = offsets.clone();
        offsets.sort_unstable();
        let index =
            |offset: i32| builder.binary(Opcode::Add, base, base.ty().constant(offset as usize));
        let all_inside = |offsets: &[i32]| {
            let each = offsets.iter().map(|&it| builder.compare(IntPredicate::ULT, index(it), len));
            each.reduce(|a, b| both(builder, a, b)).expect("there is an offset")
        };
        let [lowest, between @ .., highest] = &offsets[..] else { return all_inside(&offsets) };
        let ends = all_inside(&[*lowest, *highest]);
        if between.is_empty() {
            return ends;
        }
        // The ends decide unless the indices wrap round, which LLVM can nearly always rule out.
        let either = |a: Value<'c>, b| builder.select(a, a.ty().constant(1), b);
        let is_small = |it: Value<'c>| builder.compare(IntPredicate::SGE, it, it.ty().zero());
        let cannot_wrap = either(is_small(len), is_small(index(*lowest)));
        both(builder, ends, either(cannot_wrap, all_inside(between)))
    }
}

/// `a && b`: if `a` is false, `b` may be poison.
fn both<'c>(builder: &Builder<'c>, a: Value<'c>, b: Value<'c>) -> Value<'c> {
    builder.select(a, b, a.ty().zero())
}

/// The index and the length, if `check` passes when one 64-bit number is below another.
fn bounds_of(check: Check) -> Option<(Value, Value)> {
    let condition = check.condition();
    let (comparison, Sign::Unsigned) = condition.comparison()? else { return None };
    let (left, right) = (condition.operand(0), condition.operand(1));
    let pair = match (comparison, check.passes_when) {
        (Comparison::Less, true) | (Comparison::AtLeast, false) => (left, right),
        (Comparison::Greater, true) | (Comparison::AtMost, false) => (right, left),
        _ => return None,
    };
    (left.ty().bits() == Some(64)).then_some(pair)
}

fn split_offset(index: Value) -> (Value, i32) {
    if (index.opcode() == Opcode::Add || index.is_disjoint_or())
        && let Some(Ok(offset)) = index.operand(1).as_int().map(|it| i32::try_from(it as isize))
    {
        return (index.operand(0), offset);
    }
    (index, 0)
}

/// Whether another thread may wait for `instruction`, or it may fault or never end.
fn stops_checks(instruction: Value) -> bool {
    if !instruction.is_call() {
        return instruction.is_atomic();
    }
    let is_intrinsic = instruction.callee().name().starts_with("llvm.");
    let is_finite_assembly =
        instruction.callee().is_assembly() && instruction.has_attribute("willreturn");
    instruction.is_convergent() || !(is_intrinsic || is_finite_assembly)
}
