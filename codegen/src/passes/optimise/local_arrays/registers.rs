//! Keeps a short array in registers, and compares its varying index with that of each element.

use super::accesses::{Access, Offset, Variable};
use crate::analysis::flow::Flow;
use crate::analysis::loops::gains::LARGEST_IN_REGISTERS;
use crate::llvm::{Builder, IntPredicate, Opcode, Type, Value};

/// The most places that one access may choose among, unless the fixed accesses pay for more.
const MOST_PLACES: usize = 8;
/// The most choices for one variable.
const MOST_CHOICES: usize = 1024;
/// A variable up to this size still goes to registers if its fixed accesses pay, as a matrix's with pivots do.
const LARGEST_WITH_GAIN: usize = 512;

/// What an access to one of those costs in choices, as no cache holds them for all threads.
const LARGE_ACCESS: usize = 4;

/// How often a loop is taken to run.
const TURNS: usize = 8;

/// A copy moves this much at a time.
const WORD: usize = 4;

pub fn promote(variable: &Variable) -> bool {
    let has_words = variable.accesses.iter().all(|it| it.bytes >= WORD);
    let largest = if has_words { LARGEST_WITH_GAIN } else { LARGEST_IN_REGISTERS };
    if variable.size > largest || variable.is_compared {
        return false;
    }
    let varying = variable.accesses.iter().filter(|it| it.fixed().is_none());
    let planned = varying.map(|it| Some((it, places(variable, it)?))).collect::<Option<Vec<_>>>();
    let choices =
        |(access, places): &(&Access, Vec<usize>)| places.len() * access.bytes.div_ceil(WORD);
    let Some(planned) = planned.filter(|it| it.iter().map(choices).sum::<usize>() <= MOST_CHOICES)
    else {
        return false;
    };
    // Long choices must be no more than the accesses that they save.
    let is_large = variable.size > LARGEST_IN_REGISTERS;
    let mut long = planned.iter().filter(|(_, places)| is_large || places.len() > MOST_PLACES);
    let fixed = variable.accesses.iter().filter(|it| it.fixed().is_some());
    let flow = Flow::new(variable.alloca.function());
    let turns = |it: &Access| TURNS.saturating_pow(flow.depth(it.instruction.block()) as u32);
    let worth = if is_large { LARGE_ACCESS } else { 1 };
    let saved = fixed.map(|it| turns(it).saturating_mul(worth * it.bytes.div_ceil(WORD)));
    let cost = |sum: usize, it| sum.checked_add(choices(it).checked_mul(turns(it.0))?);
    if long.try_fold(0, cost).is_none_or(|cost| cost > saved.fold(0, usize::saturating_add)) {
        return false;
    }
    let (mut done, mut loaded) = (Vec::new(), Vec::new());
    for &(&Access { instruction, bytes, .. }, _) in &planned {
        if done.contains(&instruction) {
            continue;
        }
        done.push(instruction);
        let side = |operand| {
            let own = planned
                .iter()
                .find(|(it, _)| (it.instruction, it.operand) == (instruction, operand));
            let varying =
                own.and_then(|(access, places)| Some((access.offset.as_ref()?, &places[..])));
            Side { variable, instruction, pointer: instruction.operand(operand), varying }
        };
        match instruction.opcode() {
            Opcode::Load => loaded.push((instruction, side(0).load(instruction.ty(), 0))),
            Opcode::Store => side(1).store(instruction.operand(0), 0),
            _ => {
                let (word, starts) =
                    (variable.module.context.int(8 * WORD), (0..bytes).step_by(WORD));
                let words = Vec::from_iter(starts.clone().map(|start| side(1).load(word, start)));
                starts.zip(words).for_each(|(start, word)| side(0).store(word, start));
            }
        }
    }
    // Only now, as a load can be the index of another access.
    loaded.into_iter().for_each(|(old, new)| old.replace_uses(new));
    done.into_iter().for_each(Value::erase);
    true
}

/// The offsets at which `access` may start, if they are few.
fn places<'c>(variable: &Variable<'_, 'c>, access: &Access<'c>) -> Option<Vec<usize>> {
    let instruction = access.instruction;
    let align = if instruction.is_call() {
        let is_aligned = |side| instruction.align_of(side) >= WORD;
        // A `memset` has no second pointer.
        (access.bytes.is_multiple_of(WORD) && is_aligned(0) && is_aligned(1)).then_some(WORD)?
    } else {
        instruction.align()
    };
    let (first, stride) =
        access.offset.as_ref().map(|it| (it.constant, Offset::common_stride([it])))?;
    let (extent, align) = (variable.extent(access), align.min(variable.alloca.align()));
    let starts = extent.start..=extent.end.checked_sub(access.bytes)?;
    let is_possible = |&start: &usize| {
        start.is_multiple_of(align) && (start as i64).abs_diff(first).is_multiple_of(stride)
    };
    Some(Vec::from_iter(starts.filter(is_possible))).filter(|it| !it.is_empty())
}

/// One pointer of an instruction.
struct Side<'a, 'c> {
    variable: &'a Variable<'a, 'c>,
    instruction: Value<'c>,
    pointer: Value<'c>,
    /// Its offset and its places, if it is a varying one into the variable.
    varying: Option<(&'a Offset<'c>, &'a [usize])>,
}

impl<'c> Side<'_, 'c> {
    fn load(&self, ty: Type<'c>, start: usize) -> Value<'c> {
        let builder = Builder::before(self.instruction);
        let ways = self.ways(&builder, start).into_iter();
        let values = ways.map(|(is_it, pointer, align)| (is_it, builder.load(ty, pointer, align)));
        let chosen =
            values.reduce(|(_, other), (is_it, own)| (is_it, builder.select(is_it, own, other)));
        chosen.expect("there is a place").1
    }

    fn store(&self, value: Value<'c>, start: usize) {
        let builder = Builder::before(self.instruction);
        for (is_it, pointer, align) in self.ways(&builder, start) {
            let old = self.varying.map(|_| builder.load(value.ty(), pointer, align));
            builder.store(
                old.map_or(value, |old| builder.select(is_it, value, old)),
                pointer,
                align,
            );
        }
    }

    /// For each place, whether it is the one, the address `start` bytes on, and an alignment.
    fn ways(&self, builder: &Builder<'c>, start: usize) -> Vec<(Value<'c>, Value<'c>, usize)> {
        let context = self.variable.module.context;
        let Some((offset, places)) = self.varying else {
            return vec![(context.int(1).constant(1), builder.past(self.pointer, start), WORD)];
        };
        // Without the constant, the rows of a matrix share the comparisons for a column.
        let varying = Offset { constant: 0, indices: offset.indices.clone() }
            .compute(self.variable.module, builder);
        let way = |&place: &usize| {
            let is_it = builder.compare(
                IntPredicate::EQ,
                varying,
                varying.ty().constant(place.wrapping_sub(offset.constant as usize)),
            );
            (is_it, builder.past(self.variable.alloca, place + start), 1)
        };
        places.iter().map(way).collect()
    }
}
