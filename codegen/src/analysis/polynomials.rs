//! An index or an address as a sum of products, so that two can be compared however they were written.

use std::collections::{BTreeMap, HashMap};

use crate::llvm::{Module, Opcode, Value};

/// A value with more terms, or that is further from its factors, is a factor itself.
const MOST_TERMS: usize = 24;
const MOST_FACTORS: usize = 4;
const DEPTH: usize = 16;

/// Each product of numbered factors with its coefficient, which is not zero. All is modulo 2⁶⁴.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(BTreeMap<Vec<usize>, i64>);

impl Polynomial {
    fn constant(number: i64) -> Self {
        Self::default().plus(Vec::new(), number)
    }

    /// The part that varies, and the constant term.
    pub fn split(mut self) -> (Self, i64) {
        let constant = self.0.remove(&[][..]).unwrap_or(0);
        (self, constant)
    }

    /// How many of its lowest bits are always zero.
    pub fn trailing_zeros(&self) -> u32 {
        self.0.values().fold(0, |bits, it| bits | it).trailing_zeros()
    }

    fn plus(mut self, factors: Vec<usize>, coefficient: i64) -> Self {
        let sum = self.0.remove(&factors).unwrap_or(0).wrapping_add(coefficient);
        self.0.extend((sum != 0).then_some((factors, sum)));
        self
    }

    fn plus_product(mut self, left: &Self, right: &Self) -> Self {
        for (first, a) in &left.0 {
            for (second, b) in &right.0 {
                let mut factors = [&first[..], second].concat();
                factors.sort_unstable();
                self = self.plus(factors, a.wrapping_mul(*b));
            }
        }
        self
    }
}

/// Those of a module's 64-bit integers and pointers.
pub struct Polynomials<'a, 'c> {
    module: &'a Module<'c>,
    known: HashMap<Value<'c>, Polynomial>,
}

impl<'a, 'c> Polynomials<'a, 'c> {
    pub fn new(module: &'a Module<'c>) -> Self {
        Self { module, known: HashMap::new() }
    }

    pub fn of(&mut self, value: Value<'c>) -> Polynomial {
        self.within(value, DEPTH)
    }

    fn within(&mut self, value: Value<'c>, depth: usize) -> Polynomial {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let is_short = |it: &Polynomial| {
            it.0.len() <= MOST_TERMS && it.0.keys().all(|factors| factors.len() <= MOST_FACTORS)
        };
        let expanded = depth.checked_sub(1).and_then(|depth| self.expand(value, depth));
        let own = expanded
            .filter(is_short)
            .unwrap_or_else(|| Polynomial::default().plus(vec![self.known.len()], 1));
        self.known.insert(value, own.clone());
        own
    }

    fn expand(&mut self, value: Value<'c>, depth: usize) -> Option<Polynomial> {
        if let Some(number) = value.as_signed() {
            return Some(Polynomial::constant(number));
        }
        let scale = match value.is_instruction().then(|| value.opcode())? {
            Opcode::Mul => {
                let [left, right] = [0, 1].map(|side| self.within(value.operand(side), depth));
                return Some(Polynomial::default().plus_product(&left, &right));
            }
            Opcode::Shl => {
                let by = 1_i64.checked_shl(value.operand(1).as_int()?.try_into().ok()?)?;
                let shifted = self.within(value.operand(0), depth);
                return Some(
                    Polynomial::default().plus_product(&shifted, &Polynomial::constant(by)),
                );
            }
            Opcode::Add => 1,
            Opcode::Or if value.is_disjoint_or() => 1,
            Opcode::Sub => -1,
            Opcode::GetElementPtr
                if value.operand_count() == 2 && value.operand(1).ty().bits() == Some(64) =>
            {
                self.module.size_of(value.indexing().0) as i64
            }
            _ => return None,
        };
        let [first, second] = [0, 1].map(|side| self.within(value.operand(side), depth));
        Some(first.plus_product(&second, &Polynomial::constant(scale)))
    }
}
