//! Has a warp write its lanes' structs together, by way of shared memory.
//!
//! If each lane stores its own, every instruction writes part of 32 sectors, and memory takes up to ten times as long.
//! Lanes that do not all come there together copy their own.

use std::collections::HashMap;

use super::THREAD_INTRINSICS;
use super::store_runs::{self, Run};
use crate::analysis::flow::Flow;
use crate::analysis::loops;
use crate::kernel::{self, Interface};
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Type, Value};
use crate::transforms::block_memory::{self, Thread};

const LANES: usize = 32;

/// The most for a thread, with the arrays that are in shared memory already.
const MOST_BYTES: usize = 400;

/// A run of fewer pieces is staged only if there are at most so many instructions for each byte.
const MANY_PIECES: usize = 8;
const MOST_WORK: usize = 4;

pub fn stage(module: &Module, kernel: &Interface, static_bytes: usize) {
    // A kernel with shared memory of its own has been laid out with care.
    let has_own = block_memory::own_bytes(module) != Some(0);
    let is_plain = kernel.is_optimised
        && kernel.min_blocks == 0
        && !kernel.has_hooks
        && !kernel.has_grid_barrier
        && !has_own;
    let Some(threads @ LANES..) = kernel.block.filter(|_| is_plain).map(|it| it.iter().product())
    else {
        return;
    };
    for entry in kernel::entry_points(module, &kernel.symbol) {
        let room = MOST_BYTES
            .min(static_bytes / threads)
            .saturating_sub(block_memory::thread_bytes(entry));
        let mut runs = store_runs::find(module, entry);
        runs.retain(|it| it.bytes + 3 * store_runs::WIDEST <= room);
        keep_gainful(&mut runs, entry);
        // An odd number of pieces gives each lane its own banks.
        let Some(piece) = runs.iter().map(|it| it.piece).max() else { continue };
        let pitch = runs.iter().map(|it| it.bytes.div_ceil(piece) | 1).max().unwrap_or(1) * piece;
        let thread @ Thread { rank, .. } =
            Thread::new(module, entry, kernel.block, THREAD_INTRINSICS);
        let own =
            thread.builder.offset(module.context.bytes(pitch), thread.reserve(module, pitch), rank);
        let stage = Stage { module, own, pitch, rank };
        runs.iter().for_each(|run| stage.write(run));
    }
}

/// A short run gains only where there is little else to do.
fn keep_gainful<'c>(runs: &mut Vec<Run<'c>>, entry: Value<'c>) {
    if runs.iter().all(|it| it.pieces() >= MANY_PIECES) {
        return;
    }
    let flow = Flow::new(entry);
    let (straight, loops) = loops::measure(&flow, &HashMap::new());
    runs.retain(|run| {
        let header = flow.headers(run.stores[0].0.block()).first().copied();
        let size = loops.iter().find(|it| Some(it.header) == header).map_or(straight, |it| it.size);
        let has_loops = loops.iter().any(|it| it.parent == header);
        run.pieces() >= MANY_PIECES || !has_loops && size <= MOST_WORK * run.bytes
    });
}

struct Stage<'a, 'c> {
    module: &'a Module<'c>,
    /// This thread's place in shared memory, and the bytes to the next one's.
    own: Value<'c>,
    pitch: usize,
    rank: Value<'c>,
}

impl<'c> Stage<'_, 'c> {
    fn write(&self, run: &Run<'c>) {
        for &(store, offset) in &run.stores {
            let builder = Builder::before(store);
            builder.store(
                store.operand(0),
                builder.past(self.own, offset),
                1 << (offset | run.piece).trailing_zeros(),
            );
        }
        let last = run.stores[run.stores.len() - 1].0;
        let (head, tail) = (last.split_before(), last.block());
        head.terminator().erase();
        let [choice, together, alone] = [head, tail.add_before(), tail.add_before()]
            .map(|it| (it, Builder::at_end(it).located_at(last)));
        let (first, active) = (
            choice.1.past(run.base, run.start),
            self.call(&choice.1, "activemask", self.rank.ty(), &[]),
        );
        choice.1.branch(
            choice.1.compare(IntPredicate::EQ, active, self.number(usize::MAX)),
            together.0,
            alone.0,
        );

        self.copy_together(&together.1, run, first);
        for offset in (0..run.bytes).step_by(run.piece) {
            self.copy(&alone.1, run, alone.1.past(self.own, offset), alone.1.past(first, offset));
        }
        [together, alone].into_iter().for_each(|it| it.1.jump(tail));
        run.stores.iter().for_each(|it| it.0.erase());
    }

    /// Neighbouring lanes take neighbouring pieces. The barriers order each store as if its owner had made it.
    fn copy_together(&self, builder: &Builder<'c>, run: &Run<'c>, first: Value<'c>) {
        let (context, all, pieces) = (self.module.context, self.number(usize::MAX), run.pieces());
        let with = |opcode, value, number| builder.binary(opcode, value, self.number(number));
        let step = |pointer, count, bytes| builder.offset(context.bytes(bytes), pointer, count);
        let (lane, wide) = (with(Opcode::And, self.rank, LANES - 1), context.int(64));
        let address = builder.cast(Opcode::PtrToInt, first, wide);

        self.call(builder, "bar.warp.sync", context.void(), &[all]);
        for turn in 0..pieces {
            let number = with(Opcode::Add, lane, turn * LANES);
            // Exact for these few numbers, and one instruction less than a division.
            let owner =
                with(Opcode::LShr, with(Opcode::Mul, number, (1_usize << 20).div_ceil(pieces)), 20);
            let within = builder.binary(Opcode::Sub, number, with(Opcode::Mul, owner, pieces));
            let from = step(
                step(self.own, builder.binary(Opcode::Sub, owner, lane), self.pitch),
                within,
                run.piece,
            );
            let halves = builder.cast(Opcode::BitCast, address, context.words(8));
            let theirs = builder.each_element(halves, |half| {
                self.call(
                    builder,
                    "shfl.sync.idx.i32",
                    half.ty(),
                    &[all, half, owner, self.number(LANES - 1)],
                )
            });
            // From this lane's pointer, so that LLVM still knows the buffer.
            let distance =
                builder.binary(Opcode::Sub, builder.cast(Opcode::BitCast, theirs, wide), address);
            let to =
                step(step(first, distance, 1), builder.cast(Opcode::ZExt, within, wide), run.piece);
            self.copy(builder, run, from, to);
        }
        self.call(builder, "bar.warp.sync", context.void(), &[all]);
    }

    fn copy(&self, builder: &Builder<'c>, run: &Run, from: Value<'c>, to: Value<'c>) {
        builder.store(
            builder.load(self.module.context.words(run.piece), from, run.piece),
            to,
            run.piece,
        );
    }

    fn call(
        &self,
        builder: &Builder<'c>,
        name: &str,
        result: Type<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let signature = result.function(&Vec::from_iter(arguments.iter().map(|it| it.ty())));
        builder.call(self.module.declare(&format!("llvm.nvvm.{name}"), signature), arguments)
    }

    fn number(&self, number: usize) -> Value<'c> {
        self.rank.ty().constant(number)
    }
}
