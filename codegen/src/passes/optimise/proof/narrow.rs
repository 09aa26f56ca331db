//! Computes indices, and the comparisons between them, in 32 bits.
//!
//! A GPU takes two to four instructions and two registers for each 64-bit operation. The low half
//! of a sum or a product needs only its operands' low halves, so those need no claim.

use std::collections::{HashMap, HashSet};

use super::bounds::Bounds;
use super::sample::Sample;
use super::steps::{Id, Range};
use crate::analysis::comparisons::Sign;
use crate::llvm::{Builder, Module, Opcode, Value};

/// The instructions that could be narrowed, with the claims that each would take.
#[derive(Default)]
pub struct Candidates<'c> {
    /// The addresses, comparisons and conversions, in the function's order.
    /// Either list of claims will do. With the second, the operands have no sign.
    uses: Vec<(Value<'c>, [Vec<Id>; 2])>,
    /// What those are computed by.
    operations: HashMap<Value<'c>, Operation>,
}

struct Operation {
    is_small: Id,
    /// That it is a `u32`, as a counter is that starts from a loaded one.
    is_word: Id,
    /// That its low half follows from those of its operands.
    needs: Vec<Id>,
    /// If it may overflow, that its operands are small.
    small_operands: Vec<Id>,
    /// For each operand of a sum or a product, that it is natural.
    naturals: Vec<Id>,
}

impl<'c> Candidates<'c> {
    pub fn find(function: Value<'c>, bounds: &mut Bounds<'_, 'c>) -> Self {
        let (mut found, mut pending) = (Self::default(), Vec::new());
        for user in function.instructions() {
            let ranges = match user.opcode() {
                _ if let Some(sign) = division_sign(user) => {
                    [if sign == Sign::Signed { Range::Small } else { Range::Word }; 2]
                }
                Opcode::SIToFP => [Range::Small; 2],
                Opcode::UIToFP => [Range::Word; 2],
                Opcode::ICmp if user.comparison().is_some_and(|it| it.1 == Sign::Signed) => {
                    [Range::Small; 2]
                }
                Opcode::GetElementPtr | Opcode::ICmp => [Range::Small, Range::Word],
                _ => continue,
            };
            let wide = wide_operands(user);
            if wide.iter().any(|it| !it.is_constant()) {
                let claims =
                    |range| wide.iter().map(|&it| bounds.claim(it, user.block(), range)).collect();
                found.uses.push((user, ranges.map(claims)));
                pending.extend(wide.into_iter().chain(division_sign(user).map(|_| user)));
            }
        }
        while let Some(value) = pending.pop() {
            let Some(needs) = needs(value).filter(|_| !found.operations.contains_key(&value))
            else {
                continue;
            };
            let (wide, block) = (wide_operands(value), value.block());
            let needs = wide.iter().zip(needs).filter_map(|(&it, range)| Some((it, range?)));
            let needs = needs.map(|(it, range)| bounds.claim(it, block, range)).collect();
            let operands = wide.iter().filter(|_| may_overflow(value));
            let small_operands =
                operands.map(|&it| bounds.claim(it, block, Range::Small)).collect();
            let [is_small, is_word] =
                [Range::Small, Range::Word].map(|it| bounds.claim(value, block, it));
            let terms = wide.iter().filter(|_| matches!(value.opcode(), Opcode::Add | Opcode::Mul));
            let naturals = terms.map(|&it| bounds.claim(it, block, Range::Natural)).collect();
            found
                .operations
                .insert(value, Operation { is_small, is_word, needs, small_operands, naturals });
            pending.extend(wide);
        }
        found
    }

    /// Narrows what `sample` supports, and returns each such operation with its low half.
    pub fn apply(self, module: &Module<'c>, sample: &mut Sample) -> HashMap<Value<'c>, Value<'c>> {
        let Self { uses, operations } = self;
        let mut narrower = Narrower {
            module,
            operations,
            sample,
            halves: HashMap::new(),
            narrowed: HashSet::new(),
            phis: Vec::new(),
        };
        let addresses =
            uses.iter().map(|it| it.0).filter(|it| it.opcode() == Opcode::GetElementPtr);
        let mut indices = Vec::from_iter(addresses.flat_map(wide_operands));
        let mut terms = HashMap::<_, _>::from_iter(
            narrower.operations.iter().map(|(&value, it)| (value, it.naturals.clone())),
        );
        for (user, claims) in uses {
            let mut signs = Vec::from_iter(claims.iter().zip([Sign::Signed, Sign::Unsigned]));
            if user.opcode() == Opcode::GetElementPtr && is_in_row(user.operand(1)) {
                signs.reverse();
            }
            let mut signs = signs.into_iter();
            if let Some((_, sign)) = signs.find(|(claims, _)| narrower.sample.adopt(claims)) {
                narrower.rewrite(user, sign);
            }
        }
        // In `row * width + column`, a loaded row can make it wide. The others are still small.
        while let Some(index) = indices.pop() {
            let claims = terms.remove(&index).filter(|_| !narrower.narrowed.contains(&index));
            for (side, claim) in claims.into_iter().flatten().enumerate() {
                let term = index.operand(side);
                if !term.is_constant() && narrower.sample.adopt(&[claim]) {
                    let half = narrower.low_half(term);
                    let whole = Builder::before(index).cast(Opcode::ZExt, half, term.ty());
                    whole.as_instruction().set_non_negative_flag(true).expect("it widens");
                    index.set_operand(side, whole);
                } else {
                    indices.push(term);
                }
            }
        }
        // These take the low half already.
        for cut in crate::kernel::entry(module).instructions() {
            if cut.opcode() == Opcode::Trunc
                && narrower.narrowed.contains(&cut.operand(0))
                && cut.ty().bits() == Some(32)
            {
                cut.replace_uses(narrower.halves[&cut.operand(0)]);
            }
        }
        // A loop would otherwise carry both widths, and LLVM would then keep only the wide one.
        for (phi, claims) in narrower.phis {
            let mut signs = claims.into_iter().zip([Sign::Signed, Sign::Unsigned]);
            if let Some((_, sign)) = signs.find(|&(claim, _)| narrower.sample.adopt(&[claim])) {
                let builder = Builder::after(phi, phi.function());
                phi.replace_uses(builder.resize(narrower.halves[&phi], phi.ty(), sign));
            }
        }
        narrower.narrowed.iter().map(|&it| (it, narrower.halves[&it])).collect()
    }
}

struct Narrower<'a, 'c> {
    module: &'a Module<'c>,
    operations: HashMap<Value<'c>, Operation>,
    sample: &'a mut Sample,
    halves: HashMap<Value<'c>, Value<'c>>,
    /// The values whose low half has an operation of its own.
    narrowed: HashSet<Value<'c>>,
    /// The phis among those, each with the claims that it is small and that it is a `u32`.
    phis: Vec<(Value<'c>, [Id; 2])>,
}

impl<'c> Narrower<'_, 'c> {
    fn rewrite(&mut self, user: Value<'c>, sign: Sign) {
        if let Some(sign) = division_sign(user) {
            // It is slow, even if what it gives is needed whole.
            let half = self.low_half(user);
            if self.narrowed.contains(&user) {
                user.replace_uses(Builder::before(user).resize(half, user.ty(), sign));
            }
            return;
        } else if user.opcode() == Opcode::ICmp && sign == Sign::Unsigned {
            user.as_instruction().set_same_sign_flag(false).expect("it compares integers");
        } else if user.opcode() == Opcode::UIToFP {
            // A new one does not promise that the highest bit is clear.
            let half = self.low_half(user.operand(0));
            return user.replace_uses(Builder::before(user).cast(Opcode::UIToFP, half, user.ty()));
        }
        for (index, wide) in user.operands().enumerate().filter(|(_, it)| is_wide(*it)) {
            let mut half = self.low_half(wide);
            if user.opcode() == Opcode::GetElementPtr {
                // LLVM would make two shifts of cutting it and extending it again.
                if !self.narrowed.contains(&wide)
                    && wide.is_instruction()
                    && wide.opcode() != Opcode::Load
                    && !(sign == Sign::Unsigned && is_in_row(wide))
                {
                    continue;
                }
                half = Builder::before(user).resize(half, wide.ty(), sign);
            }
            user.set_operand(index, half);
        }
    }

    /// The low 32 bits of `value`, computed wherever it is.
    fn low_half(&mut self, value: Value<'c>) -> Value<'c> {
        if let Some(&half) = self.halves.get(&value) {
            return half;
        }
        let word = self.module.context.int(32);
        // What is large, such as a hash, is needed in full anyway.
        let operation = self.operations.remove(&value).filter(|operation| {
            [operation.is_small, operation.is_word].into_iter().any(|it| self.sample.supports(it))
                && self.sample.adopt(&operation.needs)
        });
        let Some(operation) = operation else {
            let builder = Builder::after(value, crate::kernel::entry(self.module));
            let half = builder.cast(Opcode::Trunc, value, word);
            self.halves.insert(value, half);
            return half;
        };
        self.narrowed.insert(value);
        if value.opcode() == Opcode::Phi {
            let phi = Builder::before(value).phi(word, &[]);
            self.halves.insert(value, phi);
            self.phis.push((value, [operation.is_small, operation.is_word]));
            for (incoming, from) in value.incoming() {
                phi.add_incoming(self.low_half(incoming), from);
            }
            return phi;
        }

        // A loop leads back here through a phi, so the operands are filled in last.
        let (builder, blank) = (Builder::before(value), Builder::before(value).freeze(word.zero()));
        let half = match value.opcode() {
            Opcode::Select => builder.select(value.operand(0), blank, blank),
            Opcode::Call => {
                let name = value.callee().name().replace("i64", "i32");
                // `abs` also asks whether the least number is poison.
                let second =
                    if is_wide(value.operand(1)) { blank } else { value.operand(1).ty().zero() };
                let callee = self.module.declare(&name, word.function(&[word, second.ty()]));
                builder.call(callee, &[blank, second])
            }
            opcode => builder.binary(opcode, blank, blank),
        };
        if value.is_disjoint_or() {
            half.as_instruction().set_disjoint_flag(true).expect("it is an `or`");
        }
        self.halves.insert(value, half);
        for (index, wide) in value.operands().enumerate().filter(|(_, it)| is_wide(*it)) {
            half.set_operand(index, self.low_half(wide));
        }
        if takes_sign(value) {
            half.set_operand(1, word.constant(31));
        }
        blank.erase();
        // A constant can then become part of an address, and a loop can step one.
        if may_overflow(value)
            && self.sample.adopt(&[&operation.small_operands[..], &[operation.is_small]].concat())
        {
            half.as_instruction().set_no_signed_wrap_flag(true).expect("it has that flag");
        }
        half
    }
}

fn is_wide(value: Value) -> bool {
    value.ty().bits() == Some(64)
}

/// Whether `index` is `row * width + column` for a loaded row. It is wide only until its check.
fn is_in_row(index: Value) -> bool {
    let is_loaded =
        |it: Value| it.opcode() == Opcode::ZExt && it.operand(0).opcode() == Opcode::Load;
    let is_row = |it: Value| {
        it.opcode() == Opcode::Mul && it.operands().any(is_loaded) && !it.operand(1).is_constant()
    };
    index.opcode() == Opcode::Add && index.operands().any(is_row)
}

pub fn division_sign(value: Value) -> Option<Sign> {
    match value.opcode() {
        Opcode::UDiv | Opcode::URem => Some(Sign::Unsigned),
        Opcode::SDiv | Opcode::SRem => Some(Sign::Signed),
        _ => None,
    }
}

fn wide_operands(user: Value) -> Vec<Value> {
    user.operands().filter(|&operand| is_wide(operand)).collect()
}

fn may_overflow(value: Value) -> bool {
    matches!(value.opcode(), Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl)
}

/// Whether `value` shifts out all but the sign, as `rem_euclid` does.
fn takes_sign(value: Value) -> bool {
    matches!(value.opcode(), Opcode::LShr | Opcode::AShr) && value.operand(1).as_int() == Some(63)
}

/// The range that each wide operand must be in, if any. `None` if the low half is best cut from the whole.
fn needs(value: Value) -> Option<[Option<Range>; 2]> {
    use Opcode::*;
    let [small, natural, word, amount] =
        [Range::Small, Range::Natural, Range::Word, Range::Between(0, 31)].map(Some);
    let is_named =
        |names: &[&str]| names.iter().any(|it| value.is_call_to(&format!("llvm.{it}.i64")));
    Some(match value.is_instruction().then(|| value.opcode())? {
        Add | Sub | Mul | And | Or | Xor | Select | Phi => [None; 2],
        _ if takes_sign(value) => [small, None],
        Shl if value.operand(1).as_int().is_some_and(|by| by < 32) => [None; 2],
        LShr => [word, amount],
        AShr => [small, amount],
        UDiv | URem => [word; 2],
        SDiv | SRem => [small, natural],
        Call if is_named(&["umin", "umax", "usub.sat"]) => [word; 2],
        Call if is_named(&["uadd.sat"]) => [natural; 2],
        Call if is_named(&["smin", "smax", "abs"]) => [small; 2],
        _ => return None,
    })
}
