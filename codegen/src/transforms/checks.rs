//! A check is a branch of which one way faults at once. This finds them, and copies their parts.

use std::collections::{HashMap, HashSet};

use crate::analysis::comparisons::{Comparison, Sign};
use crate::llvm::{AttributeLoc, Block, Builder, Opcode, Value, made};

#[derive(Clone, Copy)]
pub struct Check<'c> {
    pub branch: Value<'c>,
    /// The value of its condition with which the check passes.
    pub passes_when: bool,
    /// Where the thread goes on.
    pub next: Block<'c>,
    /// The call that faults. Its block, which other checks may share, has no other effect.
    pub fault: Value<'c>,
}

impl<'c> Check<'c> {
    /// The check that `block` ends with. `fault` is the fault function.
    pub fn ending(block: Block<'c>, fault: Value<'c>) -> Option<Self> {
        let (branch, successors) = (block.terminator(), block.successors());
        let (&[yes, no], Some(_)) = (&successors[..], branch.condition()) else { return None };
        match (sole_fault(yes, fault), sole_fault(no, fault)) {
            (Some(fault), None) => Some(Self { branch, passes_when: false, next: no, fault }),
            (None, Some(fault)) => Some(Self { branch, passes_when: true, next: yes, fault }),
            _ => None,
        }
    }

    pub fn all_in(function: Value<'c>, fault: Value<'c>) -> Vec<Self> {
        function.blocks().into_iter().filter_map(|block| Self::ending(block, fault)).collect()
    }

    pub fn condition(self) -> Value<'c> {
        self.branch.condition().expect("it has two ways")
    }

    /// The index and the length, if the check passes when one unsigned number is below another.
    pub fn bounds(self) -> Option<(Value<'c>, Value<'c>)> {
        let condition = self.condition();
        let (comparison, Sign::Unsigned) = condition.comparison()? else { return None };
        let (left, right) = (condition.operand(0), condition.operand(1));
        match (comparison, self.passes_when) {
            (Comparison::Less, true) | (Comparison::AtLeast, false) => Some((left, right)),
            (Comparison::Greater, true) | (Comparison::AtMost, false) => Some((right, left)),
            _ => None,
        }
    }

    /// Whether the check passes, given its `condition` or a copy.
    pub fn passes(self, builder: &Builder<'c>, condition: Value<'c>) -> Value<'c> {
        if self.passes_when {
            condition
        } else {
            made(builder.build_not(condition.as_integer(), ""))
        }
    }

    /// What the fault function is given when this check fails, computed at `builder`.
    pub fn arguments(self, builder: &Builder<'c>, copies: &mut Copies<'c>) -> Vec<Value<'c>> {
        copies.of_arguments(builder, self.fault, self.branch.block())
    }

    /// A new block that makes its fault's call, which is returned. The block has no terminator yet.
    pub fn copy_fault(self) -> Value<'c> {
        let builder = Builder::at_end(self.branch.function().add_block()).located_at(self.fault);
        builder.add_copy(self.fault, &self.arguments(&builder, &mut Copies::default()))
    }

    /// Leaves the branch in place, always passing. Returns an open block that comes just before it.
    pub fn bypass(self) -> Block<'c> {
        self.disarm();
        let head = self.branch.split_before();
        head.terminator().erase();
        head
    }

    pub fn disarm(self) {
        self.branch.set_operand(0, self.condition().ty().constant(self.passes_when.into()));
    }
}

fn sole_fault<'c>(block: Block<'c>, fault: Value<'c>) -> Option<Value<'c>> {
    let call = block.terminator().as_instruction().get_previous_instruction().map(Value::new);
    let call = call.filter(|it| it.is_call() && it.callee() == fault);
    call.filter(|&call| only_faults(call))
}

/// Whether nothing with an effect comes before the fault `call` in its block.
pub fn only_faults(call: Value) -> bool {
    let mut before = call.block().instructions().into_iter().take_while(|&it| it != call);
    let is_note = |it: Value| {
        ["llvm.experimental.noalias.", "llvm.assume", "llvm.lifetime."]
            .iter()
            .any(|name| it.is_call_to(name))
    };
    before.all(|it| it.opcode() == Opcode::Phi || can_run_early(it) || is_note(it))
}

/// Whether `instruction` has no effect and is harmless, at worst poison, whatever its operands are.
pub fn can_run_early(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | ICmp | FCmp | Select | Trunc
        | ZExt | SExt | Freeze | ExtractValue | GetElementPtr | AddrSpaceCast => true,
        UDiv | URem => instruction.operand(1).as_int().is_some_and(|divisor| divisor > 0),
        Call => {
            instruction.callee().is_function() && instruction.callee().has_attribute("speculatable")
        }
        Load => {
            let (pointer, function) = (instruction.operand(0), instruction.function());
            is_among_arguments(pointer, function) || is_guarded(pointer, function)
        }
        _ => false,
    }
}

/// Whether `instruction` is harmless arithmetic that takes a GPU about one step.
pub fn is_cheap(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        FAdd | FSub | FMul | FNeg | BitCast => true,
        Call | Load | UDiv | URem => false,
        _ => can_run_early(instruction),
    }
}

/// Whether `pointer` is to a fixed place in the packed arguments, which nothing writes.
fn is_among_arguments<'c>(pointer: Value<'c>, function: Value<'c>) -> bool {
    let (base, _) = pointer.base_and_offset();
    if base.opcode() == Opcode::AddrSpaceCast {
        return is_among_arguments(base.operand(0), function);
    }
    let is = |name| function.has_parameter_with(base, name);
    !function.is_internal() && (is("byval") || is("byref"))
}

/// The mailbox of an entry point, which a load can read in place of an address that is not safe.
pub fn safe_address(function: Value) -> Option<Value> {
    function.parameters().first().copied().filter(|_| !function.is_internal())
}

/// Whether `pointer` is a choice between another and that.
pub fn is_guarded<'c>(pointer: Value<'c>, function: Value<'c>) -> bool {
    pointer.opcode() == Opcode::Select && Some(pointer.operand(2)) == safe_address(function)
}

/// A copy of `value`, which [`can_run_early`], with other `operands`.
pub fn early_copy<'c>(
    builder: &Builder<'c>,
    value: Value<'c>,
    operands: &[Value<'c>],
) -> Value<'c> {
    let copy = builder.add_copy(value, operands);
    // Ahead of its place, an operand or the result may be poison.
    copy.remove_metadata("noundef");
    if copy.is_call() {
        let places = (0..copy.arguments().len() as u32).map(AttributeLoc::Param);
        places
            .chain([AttributeLoc::Return])
            .for_each(|it| copy.remove_attributes(it, &["noundef"]));
    }
    copy
}

/// Computes values ahead of their own place.
#[derive(Default)]
pub struct Copies<'c> {
    /// The instructions that have not run yet. All that are asked for [`can_run_early`].
    wanted: HashSet<Value<'c>>,
    made: HashMap<Value<'c>, Value<'c>>,
}

impl<'c> Copies<'c> {
    pub fn new(wanted: HashSet<Value<'c>>) -> Self {
        Self { wanted, made: HashMap::new() }
    }

    /// Has the copies use `stand_in` for `value`.
    pub fn set(&mut self, value: Value<'c>, stand_in: Value<'c>) {
        self.made.insert(value, stand_in);
    }

    /// What `call` is given when its block is entered `from` another.
    pub fn of_arguments(
        &mut self,
        builder: &Builder<'c>,
        call: Value<'c>,
        from: Block<'c>,
    ) -> Vec<Value<'c>> {
        let exit = call.block();
        for instruction in exit.instructions().into_iter().take_while(|&it| it != call) {
            // Checks that share the block each get their own copy.
            self.made.remove(&instruction);
            match instruction.on_edge(from, exit) {
                Some(incoming) => {
                    let copy = self.of(builder, incoming);
                    self.made.insert(instruction, copy);
                }
                None => _ = self.wanted.insert(instruction),
            }
        }
        call.arguments().into_iter().map(|value| self.of(builder, value)).collect()
    }

    pub fn of(&mut self, builder: &Builder<'c>, value: Value<'c>) -> Value<'c> {
        if let Some(&copy) = self.made.get(&value) {
            return copy;
        }
        if !self.wanted.contains(&value) {
            return value;
        }
        let operands: Vec<_> = value.operands().map(|it| self.of(builder, it)).collect();
        let copy = early_copy(builder, value, &operands);
        self.made.insert(value, copy);
        copy
    }
}
