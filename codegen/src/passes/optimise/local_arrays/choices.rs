//! Chooses among values where a pointer is chosen among local variables, as by `max_by_key` or at the
//! end of an insertion. Those variables could otherwise not be registers.

use std::collections::HashMap;

use super::accesses::forget_life;
use crate::llvm::{Block, Builder, IntPredicate, Module, Opcode, Value};

/// The most places among which a pointer is chosen by comparisons.
const MOST_PLACES: usize = 8;
/// The same if only selects choose it, since those of its value replace them.
const MOST_SELECTED: usize = 64;

/// A local variable, and an offset into it.
type Place<'c> = (Value<'c>, usize);

/// Returns whether there was such a pointer in `function`.
pub fn resolve<'c>(module: &Module<'c>, function: Value<'c>) -> bool {
    let mut choices = Choices { module, places: Vec::new(), numbers: HashMap::new() };
    let mut accesses = function.instructions();
    accesses
        .retain(|it| matches!(it.opcode(), Opcode::Load | Opcode::Store) && it.is_plain_access());
    accesses.into_iter().filter(|&it| choices.rewrite(it).is_some()).count() > 0
}

struct Choices<'a, 'c> {
    module: &'a Module<'c>,
    places: Vec<Place<'c>>,
    /// For each chosen pointer, the position of its place among those.
    numbers: HashMap<Value<'c>, Value<'c>>,
}

impl<'c> Choices<'_, 'c> {
    fn rewrite(&mut self, access: Value<'c>) -> Option<()> {
        let (pointer, past) = access.operand(access.pointer_index()).base_and_offset();
        let stored = (access.opcode() == Opcode::Store).then(|| access.operand(0));
        let (ty, context) = (stored.unwrap_or(access).ty(), self.module.context);
        let (places, ways) = places(pointer).filter(|_| pointer.is_pointer_choice())?;
        let is_inside = |&(variable, offset): &Place| {
            let size = self.module.size_of(variable.allocated_type());
            offset.wrapping_add(past).saturating_add(self.module.reach_of(ty)) <= size
        };
        places.iter().all(is_inside).then_some(())?;
        let address = |builder: &Builder<'c>, (variable, offset): Place<'c>| {
            builder.past(variable, offset.wrapping_add(past))
        };
        let store_if = |builder: &Builder<'c>, condition, value, place: Place<'c>| {
            forget_life(place.0);
            let address = address(builder, place);
            builder.store(
                builder.select(condition, value, builder.load(ty, address, 1)),
                address,
                1,
            );
        };

        if let Some(edges) = stored.and_then(|value| edges(access, pointer, value)) {
            for (branch, value, place) in edges {
                let (builder, is_first) =
                    (Builder::before(branch), branch.block().successors()[0] == access.block());
                let taken = branch.condition().map_or(context.int(1).constant(1), |it| {
                    builder.compare(IntPredicate::EQ, it, it.ty().constant(is_first.into()))
                });
                store_if(&builder, taken, value, place);
            }
        } else if stored.is_none() && ways.iter().all(|it| it.opcode() != Opcode::Phi) {
            (places.len() <= MOST_SELECTED).then_some(())?;
            let builder = Builder::before(access);
            let load = |place| builder.load(ty, address(&builder, place), 1);
            access.replace_uses(mirror(pointer, &builder, &load, &mut HashMap::new()));
        } else {
            (places.len() <= MOST_PLACES).then_some(())?;
            let (number, builder, mut loaded) =
                (self.number(pointer), Builder::before(access), None);
            for place in places {
                let own = self.places.iter().position(|&it| it == place).expect("it has a number");
                let is_it = builder.compare(IntPredicate::EQ, number, number.ty().constant(own));
                if let Some(value) = stored {
                    store_if(&builder, is_it, value, place);
                } else {
                    let own = builder.load(ty, address(&builder, place), 1);
                    loaded = Some(loaded.map_or(own, |other| builder.select(is_it, own, other)));
                }
            }
            loaded.inspect(|&it| access.replace_uses(it));
        }
        access.erase();
        Some(())
    }

    fn number(&mut self, pointer: Value<'c>) -> Value<'c> {
        let word = self.module.context.int(32);
        if let Some(&number) = self.numbers.get(&pointer) {
            return number;
        }
        match pointer.opcode() {
            Opcode::Select => {
                let [yes, no] = [1, 2].map(|way| self.number(pointer.operand(way)));
                let number = Builder::before(pointer).select(pointer.operand(0), yes, no);
                *self.numbers.entry(pointer).or_insert(number)
            }
            Opcode::Phi => {
                let number = Builder::before(pointer).phi(word, &[]);
                self.numbers.insert(pointer, number);
                for (way, from) in pointer.incoming() {
                    number.add_incoming(self.number(way), from);
                }
                number
            }
            _ => {
                let place = pointer.base_and_offset();
                let known = self.places.iter().position(|&it| it == place);
                self.places.extend(known.is_none().then_some(place));
                word.constant(known.unwrap_or(self.places.len() - 1))
            }
        }
    }
}

/// Chooses among what `load` gives as selects choose `pointer`. A later load of the chain shares that work.
fn mirror<'c>(
    pointer: Value<'c>,
    builder: &Builder<'c>,
    load: &dyn Fn(Place<'c>) -> Value<'c>,
    made: &mut HashMap<Value<'c>, Value<'c>>,
) -> Value<'c> {
    if let Some(&value) = made.get(&pointer) {
        return value;
    }
    let value = if pointer.is_pointer_choice() {
        let [yes, no] = [1, 2].map(|way| mirror(pointer.operand(way), builder, load, made));
        builder.select(pointer.operand(0), yes, no)
    } else {
        load(pointer.base_and_offset())
    };
    *made.entry(pointer).or_insert(value)
}

/// What `pointer` may point to, if each is a fixed place in a local variable, and all pointers on the way.
fn places(pointer: Value) -> Option<(Vec<Place>, Vec<Value>)> {
    let (mut places, mut ways, mut done) = (Vec::new(), vec![pointer], 0);
    while let Some(&way) = ways.get(done) {
        let place = way.base_and_offset();
        if way.is_pointer_choice() {
            for next in way.operands().filter(|it| it.ty().is_pointer_type()) {
                ways.extend((!ways.contains(&next)).then_some(next));
            }
        } else if place.0.opcode() != Opcode::Alloca {
            return None;
        } else if !places.contains(&place) {
            places.push(place);
        }
        done += 1;
    }
    Some((places, ways))
}

/// If `store` can move to the edges into its block: the branch of each, with the value and the place.
fn edges<'c>(
    store: Value<'c>,
    pointer: Value<'c>,
    value: Value<'c>,
) -> Option<Vec<(Value<'c>, Value<'c>, Place<'c>)>> {
    let block = store.block();
    let mut earlier = block.instructions().into_iter().take_while(|&it| it != store);
    let is_first = earlier.all(|it| {
        !it.is_call() && !it.is_atomic() && !matches!(it.opcode(), Opcode::Load | Opcode::Store)
    });
    (is_first && pointer.opcode() == Opcode::Phi && pointer.block() == block).then_some(())?;
    let edge = |(way, from): (Value<'c>, Block<'c>)| {
        let is_simple = from.terminator().opcode() == Opcode::Br
            && from.successors().into_iter().filter(|&to| to == block).count() == 1;
        let value = value.on_edge(from, block).filter(|_| is_simple && !way.is_pointer_choice())?;
        Some((from.terminator(), value, way.base_and_offset()))
    };
    pointer.incoming().into_iter().map(edge).collect()
}
