//! Makes a loop over `next` of a `reduce`, `min_by` or `max_by` that follows a filter.
//!
//! `core` searches for the first item, and then folds the others. Lanes find that item at different
//! turns, so a warp would run both loops to the end. Any `reduce` of another shape stays as it is.

use super::{adapters, is_named, is_search};
use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::analysis::references::References;
use crate::llvm::{AttributeLoc, Block, Builder, Module, Opcode, Type, Value};
use crate::support::failure::Result;
use crate::support::names;

/// The first two have a state machine in `next`. The last takes one more item there than in `fold`.
const FOLDED: [&str; 3] = ["::flatten::", "::chain::", "::zip::"];

/// Of the widest scalar.
const ALIGN: usize = 16;

pub fn make_loops(module: &Module) -> Result<()> {
    let is_reduce = |&it: &Value| is_named(it, &["reduce"]) && !adapters(it).is_empty();
    for reduce in module.definitions().into_iter().filter(is_reduce) {
        if Reduction::find(module, reduce).is_some() {
            module.run_on(reduce, "reg2mem")?;
            Reduction::find(module, reduce).inspect(|it| it.rewrite(module));
        }
    }
    Ok(())
}

/// `let first = self.next()?; Some(self.fold(first, combine))`
struct Reduction<'c> {
    next: Value<'c>,
    fold: Value<'c>,
    /// The block that tests the first item, and where it goes without one.
    test: [Block<'c>; 2],
    /// What is dropped on that way.
    drops: Vec<Value<'c>>,
    /// The closure's body, which takes its address and two items.
    combine: Value<'c>,
    /// The arguments of `fold` that are the first item, and the one that is the closure unless that is empty.
    first: Vec<Value<'c>>,
    closure: Option<Value<'c>>,
    /// Whether the item is passed by its address.
    is_indirect: bool,
}

impl<'c> Reduction<'c> {
    fn find(module: &Module<'c>, reduce: Value<'c>) -> Option<Self> {
        let calls = reduce.calls().into_iter().filter(|it| !it.is_call_to("llvm."));
        let (drops, calls): (Vec<_>, Vec<_>) =
            calls.partition(|it| is_named(it.callee(), &["drop_in_place"]));
        let [next, fold] = ["next", "fold"]
            .map(|name| calls.iter().copied().find(|it| is_named(it.callee(), &[name])));
        let (next, fold, parts) = (next?, fold?, adapters(next?.callee()));
        let stays = |&it: &Value| FOLDED.iter().any(|part| names::path(&it.name()).contains(part));
        (calls.len() == 2 && parts.iter().copied().any(is_search) && !parts.iter().any(stays))
            .then_some(())?;

        let tests = reduce.blocks().into_iter().filter(|it| it.successors().len() > 1);
        let [test] = Vec::from_iter(tests)[..] else { return None };
        let (dominators, [a, b]) =
            (Dominators::new(&Flow::new(reduce)), test.successors().try_into().ok()?);
        let is_after =
            |block, call: Value<'c>| dominators.upwards(call.block()).any(|it| it == block);
        let none = if is_after(a, fold) { b } else { a };
        let is_fixed = |it: Value| !it.is_instruction() || it.opcode() == Opcode::Alloca;
        drops.iter().all(|&it| is_after(none, it) && it.operands().all(is_fixed)).then_some(())?;

        let (parameters, arguments) = (fold.callee().parameters(), fold.arguments());
        let is_first = |it: &Value| matches!(&*it.name(), "init" | "init.0" | "init.1");
        let (start, last) =
            (parameters.iter().position(is_first)?, parameters.iter().rposition(is_first)?);
        let (first, combine) = (arguments[start..=last].to_vec(), combiner(module, next, fold)?);
        let has_place = fold.ty().is_void_type();
        let size = combine.attribute(AttributeLoc::Param(has_place.into()), "dereferenceable");
        let closure = match arguments[last + 1..] {
            [] => None,
            [own] if size?.get_enum_value() as usize == module.size_of(own.ty()) => Some(own),
            _ => return None,
        };
        // The loop changes a copy of the closure, which its drop would not see.
        (closure.is_none() || drops.is_empty()).then_some(())?;

        let (types, pointer) =
            (Vec::from_iter(first.iter().map(|it| it.ty())), module.context.pointer());
        let is_direct = types == parts_of(fold.ty());
        let is_indirect =
            !is_direct && types == [pointer] && (has_place || fold.ty().is_int_type());
        let leading = vec![pointer; 1 + usize::from(has_place)];
        let fits = combine.value_type()
            == fold.ty().function(&[&leading[..], &types, &types].concat())
            && (!has_place || arguments[0].opcode() == Opcode::Alloca);
        let test = [test, none];
        (fits && (is_direct || is_indirect)).then_some(Self {
            next,
            fold,
            test,
            drops,
            combine,
            first,
            closure,
            is_indirect,
        })
    }

    /// No value may live from one block to another.
    fn rewrite(&self, module: &Module<'c>) {
        let &Self { next, fold, test: [test, none], .. } = self;
        let (reduce, flag) = (fold.function(), module.context.int(1));
        reduce
            .calls()
            .into_iter()
            .filter(|it| it.is_call_to("llvm.lifetime."))
            .for_each(Value::erase);
        let place = fold.ty().is_void_type().then(|| fold.operand(0));
        let item = place.map_or(fold.ty(), Value::allocated_type);
        let align = place.map_or(ALIGN, |it| it.align().max(ALIGN));
        let [total, closure, has_total] = [item, self.closure.map_or(flag, Value::ty), flag]
            .map(|ty| Builder::before(reduce.first_instruction()).alloca(ty, align));
        let copy = |builder: &Builder<'c>, to, from| match place {
            Some(_) => {
                _ = builder.copy(to, from, module.context.int(64).constant(module.size_of(item)), 1)
            }
            None => builder.store(builder.load(item, from, 1), to, 1),
        };
        Builder::before(next.split_before().terminator()).store(flag.zero(), has_total, 1);
        let [starts, combines, ends, finishes] = [(); 4].map(|()| reduce.add_block());
        let at = |block| Builder::at_end(block).located_at(fold);
        let choose = |block, yes, no| at(block).branch(at(block).load(flag, has_total, 1), yes, no);
        let found = fold.split_before();
        found.terminator().erase();
        choose(found, combines, starts);

        let builder = at(starts);
        builder.store(flag.constant(1), has_total, 1);
        self.closure.inspect(|&own| builder.store(own, closure, ALIGN));
        match self.first[..] {
            [address] if self.is_indirect => copy(&builder, total, address),
            [scalar] => builder.store(scalar, total, ALIGN),
            ref pair => builder.store(builder.structure(item, pair), total, ALIGN),
        }
        builder.jump(next.block());

        let builder = at(combines);
        let earlier = match self.first.len() {
            1 if self.is_indirect => vec![total],
            1 => vec![builder.load(item, total, ALIGN)],
            len => Vec::from_iter(
                (0..len).map(|it| builder.field(builder.load(item, total, ALIGN), it)),
            ),
        };
        let result = builder
            .call(self.combine, &[place.as_slice(), &[closure], &earlier, &self.first].concat());
        match place {
            Some(place) => copy(&builder, total, place),
            None => builder.store(result, total, ALIGN),
        }
        builder.jump(next.block());

        test.redirect(none, ends);
        choose(ends, finishes, none);
        self.drops.iter().for_each(|&drop| _ = at(finishes).add_copy(drop, &[]));
        at(finishes).jump(fold.block());
        let builder = Builder::before(fold);
        match place {
            Some(place) => copy(&builder, place, total),
            None => fold.replace_uses(builder.load(item, total, ALIGN)),
        }
        fold.erase();
    }
}

fn parts_of(ty: Type) -> Vec<Type> {
    if ty.is_struct_type() { ty.parts() } else { vec![ty] }
}

/// The one closure that the adapters of `fold` call and those of `next` do not.
fn combiner<'c>(module: &Module<'c>, next: Value<'c>, fold: Value<'c>) -> Option<Value<'c>> {
    let is_standard_closure = |it: Value| {
        let path = names::path(&it.name());
        is_named(it, &["FnMut", "call_mut"]) && !path.contains("::impls::")
            || matches!(&names::segments(&path)[..], [.., by, fold, _] if fold == "fold" && ["min_by", "max_by"].contains(&&**by))
    };
    let (mut seen, mut pending, mut found) =
        (References::new(module).reached_from([next.callee()]), vec![fold.callee()], Vec::new());
    while let Some(caller) = pending.pop() {
        for callee in caller.calls().into_iter().map(Value::callee) {
            callee.is_function().then_some(())?;
            let path = names::path(&callee.name());
            if callee.is_declaration() || !seen.insert(callee) {
                continue;
            } else if !is_standard_closure(callee) && names::is_in(&path, names::STANDARD) {
                pending.push(callee);
            } else {
                // Through `&mut F`, the closure of `reduce` would only be its address.
                let is_direct = !names::path(&caller.name()).contains("::ops::function::");
                found.push((
                    callee,
                    is_direct && (is_standard_closure(callee) || path.ends_with("}")),
                ));
            }
        }
    }
    matches!(found[..], [(_, true)]).then(|| found[0].0)
}
