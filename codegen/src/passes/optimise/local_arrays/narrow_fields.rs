//! Stores the `usize`s of an indexed array in as few bytes as their values need, and drops the checks that they pass.
//!
//! An `Option<usize>` takes 16 bytes, where a CUDA programmer would use 4.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::accesses::{Access, Offset, Variable, forget_life};
use crate::analysis::ceilings::{Ceilings, Cell};
use crate::analysis::comparisons::Sign::{Signed, Unsigned};
use crate::llvm::{BasicValue, Builder, Opcode, Value};

/// The bytes of a `usize`.
const WIDE: usize = 8;
/// An element is whole words, so that an index does not choose among the bytes of one.
const WORD: usize = 4;

/// A variable as an array of structs.
struct Array<'v, 'a, 'c> {
    variable: &'v Variable<'a, 'c>,
    stride: usize,
    /// The loads and stores of the field that starts at each byte of an element.
    fields: BTreeMap<usize, Vec<&'v Access<'c>>>,
    /// Each sets whole elements to zero.
    clearings: Vec<&'v Access<'c>>,
}

/// The `variables` are one function's, and one can hold indices into another.
pub fn narrow(variables: &[Variable]) -> bool {
    let arrays = Vec::from_iter(variables.iter().filter_map(Array::new));
    let fields = arrays.iter().flat_map(|it| it.fields.values());
    let cells = Vec::from_iter(fields.filter(|it| is_wide(it)).map(|accesses| {
        let (stores, loads) =
            accesses.iter().map(|it| it.instruction).partition(|it| it.opcode() == Opcode::Store);
        Cell { stores, loads }
    }));
    let Some(Variable { alloca, dominators, .. }) = variables.first().filter(|_| !cells.is_empty())
    else {
        return false;
    };
    let Some(ceilings) = Ceilings::solve(alloca.function(), dominators, &cells) else {
        return false;
    };
    let decided = Vec::from_iter(
        alloca
            .function()
            .instructions()
            .into_iter()
            .filter_map(|it| Some((it, ceilings.decide(it)?))),
    );
    let widths = Vec::from_iter(arrays.iter().map(|it| it.widths(&ceilings)));
    let mut replaced =
        Vec::from_iter(decided.into_iter().map(|(it, truth)| (it, it.ty().constant(truth.into()))));
    for (array, widths) in arrays.iter().zip(widths) {
        array.repack(widths, &mut replaced);
    }
    // Only now, as a load can be the index of another access.
    replaced.iter().for_each(|&(old, new)| old.replace(new));
    !replaced.is_empty()
}

fn is_wide(field: &[&Access]) -> bool {
    field.iter().all(|it| it.bytes == WIDE && value(it.instruction).ty().bits() == Some(64))
}

/// What a load or a store moves.
fn value(access: Value) -> Value {
    if access.opcode() == Opcode::Store { access.operand(0) } else { access }
}

impl<'v, 'a, 'c> Array<'v, 'a, 'c> {
    fn new(variable: &'v Variable<'a, 'c>) -> Option<Self> {
        let offsets =
            variable.accesses.iter().map(|it| it.offset.as_ref()).collect::<Option<Vec<_>>>()?;
        let stride = Offset::common_stride(offsets) as usize;
        (stride > 0 && variable.size.is_multiple_of(stride) && !variable.is_compared)
            .then_some(())?;
        let mut own = Self { variable, stride, fields: BTreeMap::new(), clearings: Vec::new() };
        for access @ &Access { instruction, bytes, .. } in &variable.accesses {
            let start = access.offset.as_ref()?.constant.rem_euclid(stride as i64) as usize;
            if instruction.is_call() {
                let clears =
                    instruction.is_call_to("llvm.memset.") && instruction.operand(1).is_null();
                (clears && start == 0 && access.fixed()?.len().is_multiple_of(stride))
                    .then_some(())?;
                own.clearings.push(access);
            } else {
                (bytes.is_power_of_two() && bytes <= WIDE).then_some(())?;
                own.fields.entry(start).or_default().push(access);
            }
        }
        let ends = own.fields.keys().skip(1).chain([&stride]);
        let are_apart = own.fields.iter().zip(ends).all(|((start, all), &end)| {
            all.iter().all(|it| it.bytes == all[0].bytes && start + it.bytes <= end)
        });
        are_apart.then_some(own)
    }

    /// The bytes that the field at each start needs, from the widest.
    fn widths(&self, ceilings: &Ceilings<'_, 'c>) -> Vec<(usize, usize)> {
        let mut widths = Vec::from_iter(self.fields.iter().map(|(&start, field)| {
            let stores = field.iter().filter(|it| it.writes).map(|it| it.instruction);
            let most =
                stores.map(|it| ceilings.largest(it.operand(0), it.block())).max().unwrap_or(0);
            let fits = [1, 2, 4].into_iter().find(|bytes| most >> (8 * bytes) == 0);
            (start, fits.filter(|_| is_wide(field)).unwrap_or(field[0].bytes))
        }));
        widths.sort_by_key(|&(_, bytes)| Reverse(bytes));
        widths
    }

    /// Moves its accesses to a new variable, if that is smaller. Adds the old ones to those `replaced`.
    fn repack(&self, widths: Vec<(usize, usize)>, replaced: &mut Vec<(Value<'c>, Value<'c>)>) {
        let Variable { module, alloca, size, .. } = *self.variable;
        let align = widths.iter().fold(WORD, |most, it| most.max(it.1));
        let stride = widths.iter().map(|it| it.1).sum::<usize>().next_multiple_of(align);
        if stride >= self.stride {
            return;
        }
        let scale = |bytes: i64| bytes.div_euclid(self.stride as i64) * stride as i64;
        let new = Builder::before(alloca)
            .alloca(module.context.bytes(scale(size as i64) as usize), align);
        // A report finds the variable by this.
        new.set_name(&alloca.name());
        forget_life(alloca);
        for access in &self.clearings {
            let (call, range) =
                (access.instruction, access.fixed().expect("it was chosen for that"));
            let [start, len] = [range.start, range.len()].map(|it| scale(it as i64) as usize);
            let (builder, len) = (Builder::before(call), call.operand(2).ty().constant(len));
            builder.clear(builder.past(new, start), len, align);
            call.erase();
        }
        let mut place = 0;
        for (start, bytes) in widths {
            for &&Access { instruction, ref offset, bytes: old_bytes, writes, .. } in
                &self.fields[&start]
            {
                let Offset { constant, indices } = offset.as_ref().expect("it was chosen for that");
                let indices =
                    indices.iter().map(|&(index, stride)| (index, scale(stride))).collect();
                let (builder, offset) = (
                    Builder::before(instruction),
                    Offset { constant: scale(*constant) + place, indices },
                );
                let offset = builder.resize(
                    offset.compute(module, &builder),
                    module.context.int(64),
                    Signed,
                );
                let pointer = builder.offset(module.context.int(8), new, offset);
                pointer.set_name(&instruction.operand(instruction.pointer_index()).name());
                let old = value(instruction);
                let ty = if bytes == old_bytes { old.ty() } else { module.context.int(8 * bytes) };
                if writes {
                    builder.store(builder.cast(Opcode::Trunc, old, ty), pointer, bytes);
                    replaced.push((instruction, instruction));
                } else {
                    let loaded = builder.load(ty, pointer, bytes);
                    replaced.push((instruction, builder.resize(loaded, old.ty(), Unsigned)));
                }
            }
            place += bytes as i64;
        }
    }
}
