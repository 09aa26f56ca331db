//! Has each thread of an element-wise kernel fetch into the cache what a later one will load.
//!
//! A GPU that is full of threads which load a few bytes each has too few in flight to keep its
//! memory busy. Every address is checked against its buffer's extent, whose notes this removes.

use std::collections::HashSet;

use kernite_abi::intrinsic;

use crate::kernel;
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Value};
use crate::transforms::checks::Check;

/// `void (ptr, i1)`, which a vendor that reads ahead defines: fetches the place if told to.
const PREFETCH: &str = "kernite.prefetch";

/// Threads that load this many bytes each keep the memory busy by themselves.
const SATURATING_BYTES: usize = 32;

/// `lead_bytes` is how far the fetches of all buffers together should run ahead, if at all.
pub fn insert(module: &Module, lead_bytes: Option<usize>) {
    let (entry, extents) = (kernel::entry(module), module.calls_to(intrinsic::note_extent));
    let index =
        module.calls_to(intrinsic::note_global_index).into_iter().find(|it| it.function() == entry);
    if let (Some(lead_bytes), Some(index)) = (lead_bytes, index) {
        let loaded = loaded_addresses(index, kernel::fault(module));
        let is_swept = |extent: &Value| {
            extent.block() == entry.blocks()[0]
                && loaded.iter().any(|address| {
                    address.operand(0) == extent.operand(0)
                        && Some(module.size_of(address.indexing().0)) == extent.operand(2).as_int()
                })
        };
        let swept: Vec<_> =
            entry.calls().into_iter().filter(|it| extents.contains(it)).filter(is_swept).collect();
        let bytes: usize = swept.iter().map(element_bytes).sum();
        if (1..SATURATING_BYTES).contains(&bytes) {
            fetch(module, index, (lead_bytes / bytes).next_multiple_of(256), &swept);
        }
    }
    extents.into_iter().for_each(Value::erase);
}

/// Whether [`insert`] found anything to fetch.
pub fn is_inserted(module: &Module) -> bool {
    module.function(PREFETCH).is_some()
}

fn element_bytes(extent: &Value) -> usize {
    extent.operand(2).as_int().expect("it matched a type's size")
}

/// The elements at `index` that a thread loads, whatever the data is.
fn loaded_addresses<'c>(index: Value<'c>, fault: Value<'c>) -> Vec<Value<'c>> {
    // A loop over a `Disjoint` starts at the index.
    let is_index = |value: Value<'c>| {
        value == index || value.opcode() == Opcode::Phi && value.operands().any(|it| it == index)
    };
    let (mut addresses, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![index.block()]);
    while let Some(block) = pending.pop() {
        if !seen.insert(block) {
            continue;
        }
        for load in block.instructions().into_iter().filter(|it| it.opcode() == Opcode::Load) {
            let (address, _) = load.operand(0).base_and_offset();
            if address.opcode() == Opcode::GetElementPtr && is_index(address.operand(1)) {
                addresses.push(address);
            }
        }
        let (successors, condition) = (block.successors(), block.terminator().condition());
        let tests_index = |it: Value<'c>| it.comparison().is_some() && it.operands().any(is_index);
        if let Some(check) = Check::ending(block, fault) {
            pending.push(check.next);
        } else if successors.len() == 1 || condition.is_some_and(tests_index) {
            pending.extend(successors);
        }
    }
    addresses
}

fn fetch<'c>(module: &Module<'c>, index: Value<'c>, lead: usize, extents: &[Value<'c>]) {
    let (context, builder) = (module.context, Builder::before(index.block().terminator()));
    let signature = context.void().function(&[context.pointer(), context.int(1)]);
    let ahead = builder.binary(Opcode::Add, index, index.ty().constant(lead));
    for extent in extents {
        let address =
            builder.offset(context.bytes(element_bytes(extent)), extent.operand(0), ahead);
        let is_inside = builder.compare(IntPredicate::ULT, ahead, extent.operand(1));
        builder.call(module.declare(PREFETCH, signature), &[address, is_inside]);
    }
}
