//! Computes with bytes and 16-bit integers in whole words, as C does.
//!
//! The back end keeps them in 16-bit registers, which a GPU does not have. `ptxas` then clears the upper
//! half again before nearly every comparison.

use std::collections::HashMap;

use crate::analysis::comparisons::{Comparison, Sign};
use crate::analysis::flow::Flow;
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Type, Value};
use crate::support::failure::Result;

pub fn to_words(module: &Module) -> Result<()> {
    for function in module.definitions() {
        let mut words =
            Words { module, word: module.context.int(32), function, made: HashMap::new() };
        let instructions = Flow::new(function).order.into_iter().flat_map(|it| it.instructions());
        Vec::from_iter(instructions).into_iter().for_each(|user| _ = words.rewrite(user));
        // What is left of each then costs nothing.
        for (short, whole) in Vec::from_iter(
            function.instructions().into_iter().filter_map(|it| Some((it, *words.made.get(&it)?))),
        ) {
            if is_computed(short) {
                short.replace_uses(Builder::after(whole, function).cast(
                    Opcode::Trunc,
                    whole,
                    short.ty(),
                ));
            }
        }
        if !words.made.is_empty() {
            module.run_on(function, "early-cse,adce")?;
        }
    }
    Ok(())
}

struct Words<'a, 'c> {
    module: &'a Module<'c>,
    word: Type<'c>,
    function: Value<'c>,
    /// Each short value with zeros above it.
    made: HashMap<Value<'c>, Value<'c>>,
}

impl<'c> Words<'_, 'c> {
    /// Has `user` read a word, if it compares, widens or counts the ones of a short number without its sign.
    fn rewrite(&mut self, user: Value<'c>) -> Option<()> {
        let counts_ones = user.is_call_to("llvm.ctpop.");
        let is_reader = counts_ones || matches!(user.opcode(), Opcode::ICmp | Opcode::ZExt);
        let largest = largest(is_reader.then(|| user.operand(0))?)?;
        let (builder, short) = (Builder::before(user), user.operand(0));
        let new = match user.comparison() {
            None if counts_ones => {
                let count = self.module.declare("llvm.ctpop.i32", self.word.function(&[self.word]));
                builder.cast(Opcode::Trunc, builder.call(count, &[self.of(short)]), user.ty())
            }
            None if is_computed(short) => builder.resize(self.of(short), user.ty(), Sign::Unsigned),
            // A test for a range needs no wrapping sum.
            Some((Comparison::Less, Sign::Unsigned))
                if short.opcode() == Opcode::Add
                    && let (Some(step), Some(len)) =
                        (short.operand(1).as_int(), user.operand(1).as_int()) =>
            {
                let start = step.wrapping_neg() & largest;
                let (predicate, start, len) = match (start + len).checked_sub(largest + 1) {
                    None => (IntPredicate::ULT, start, len),
                    Some(end) => (IntPredicate::UGE, end, start - end),
                };
                let place = builder.binary(
                    Opcode::Sub,
                    self.of(short.operand(0)),
                    self.word.constant(start),
                );
                builder.compare(predicate, place, self.word.constant(len))
            }
            Some((comparison, Sign::Unsigned)) => builder.compare(
                comparison.predicate(Sign::Unsigned),
                self.of(short),
                self.of(user.operand(1)),
            ),
            _ => return None,
        };
        user.replace_uses(new);
        Some(())
    }

    fn of(&mut self, short: Value<'c>) -> Value<'c> {
        if let Some(&whole) = self.made.get(&short) {
            return whole;
        }
        let builder = Builder::after(short, self.function);
        let mask = self.word.constant(largest(short).expect("it is short"));
        if !is_computed(short) {
            let whole = builder.cast(Opcode::ZExt, short, self.word);
            return *self.made.entry(short).or_insert(whole);
        } else if short.opcode() == Opcode::Phi {
            let phi = Builder::before(short).phi(self.word, &[]);
            self.made.insert(short, phi);
            short
                .incoming()
                .into_iter()
                .for_each(|(way, from)| phi.add_incoming(self.of(way), from));
            return phi;
        }
        // A loop leads back here through a phi, so the operands are filled in last.
        let blank = builder.freeze(mask);
        let operation = match short.opcode() {
            Opcode::Select => builder.select(short.operand(0), blank, blank),
            Opcode::UDiv | Opcode::URem => return self.divide(short, &builder, blank),
            opcode => builder.binary(opcode, blank, blank),
        };
        let may_carry =
            matches!(short.opcode(), Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl)
                && !short.cannot_wrap();
        let whole =
            if may_carry { builder.binary(Opcode::And, operation, mask) } else { operation };
        self.made.insert(short, whole);
        for (place, operand) in short.operands().enumerate().filter(|(_, it)| it.ty() == short.ty())
        {
            operation.set_operand(place, self.of(operand));
        }
        blank.erase();
        whole
    }

    /// One product divides a byte exactly. `blank` stands for the dividend until that is made.
    fn divide(&mut self, short: Value<'c>, builder: &Builder<'c>, blank: Value<'c>) -> Value<'c> {
        let divisor = short.operand(1).as_int().expect("it is a constant");
        let reciprocal = self.word.constant((1_usize << 16).div_ceil(divisor));
        let product = builder.binary(Opcode::Mul, blank, reciprocal);
        let mut whole = builder.binary(Opcode::LShr, product, self.word.constant(16));
        if short.opcode() == Opcode::URem {
            let taken = builder.binary(Opcode::Mul, whole, self.word.constant(divisor));
            whole = builder.binary(Opcode::Sub, blank, taken);
        }
        self.made.insert(short, whole);
        blank.replace(self.of(short.operand(0)));
        whole
    }
}

/// The largest number of a short `value`'s type.
fn largest(value: Value) -> Option<usize> {
    value.ty().bits().filter(|bits| [8, 16].contains(bits)).map(|bits| (1 << bits) - 1)
}

fn is_computed(short: Value) -> bool {
    use Opcode::*;
    short.is_instruction()
        && match short.opcode() {
            UDiv | URem => largest(short) == Some(0xff) && short.operand(1).as_int() > Some(0),
            other => matches!(other, Add | Sub | Mul | Shl | LShr | And | Or | Xor | Select | Phi),
        }
}
