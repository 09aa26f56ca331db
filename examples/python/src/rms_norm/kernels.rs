//! A block works on one row at a time, in packets of `N` numbers. It is a whole number of warps.
//!
//! Each thread holds `K` packets between the row's sums and its result. Rows that are too long for
//! that have a `K` of 0, and are read twice.

use std::array::from_fn;

use half::{bf16, f16};
use kernite::prelude::*;
use kernite::python::Element;
use kernite::{Packable, async_copy, hint};

/// A number in memory. The arithmetic is in `f32`.
pub trait Real: Element + Packable<1> {
    fn widen(self) -> f32;
    fn narrow(value: f32) -> Self;
}

macro_rules! reals {
    ($($type:ty: $widen:expr, $narrow:expr;)*) => {$(
        impl Real for $type {
            #[inline(always)]
            fn widen(self) -> f32 {
                $widen(self)
            }

            #[inline(always)]
            fn narrow(value: f32) -> Self {
                $narrow(value)
            }
        }
    )*};
}

reals! {
    f32: f32::from, f32::from;
    f16: f16::to_f32, f16::from_f32;
    // `to_f32` would spend further instructions on quieting a NaN.
    bf16: |it: bf16| f32::from_bits(u32::from(it.to_bits()) << 16), bf16::from_f32;
}

/// This thread's `k`th packet of a row.
#[inline(always)]
fn column(k: usize) -> usize {
    thread::index().x + k * block::dim().x
}

/// The `k` of each packet that it holds.
#[inline(always)]
fn held<const K: usize>(width: usize) -> impl Iterator<Item = usize> {
    (0..K).filter(move |&k| column(k) < width)
}

/// Its columns, if it holds none.
#[inline(always)]
fn unheld<const K: usize>(width: usize) -> impl Iterator<Item = usize> {
    (column(0)..if K == 0 { width } else { 0 }).step_by(block::dim().x)
}

/// Loads the packets that it holds. Those past the end repeat the last, so that none needs a branch.
#[inline(always)]
fn load<P: Copy, const K: usize>(row: &[P]) -> [P; K] {
    from_fn(|k| row[column(k).min(row.len() - 1)])
}

#[inline(always)]
fn dot<const N: usize>(a: [f32; N], b: [f32; N]) -> f32 {
    (1..N).fold(a[0] * b[0], |sum, n| sum + a[n] * b[n])
}

#[inline(always)]
fn times<const N: usize>(a: [f32; N], b: [f32; N]) -> [f32; N] {
    from_fn(|n| a[n] * b[n])
}

/// Sums over the block with one barrier, so the next call needs other `cells`.
#[inline(always)]
fn block_sum<const M: usize>(values: [f32; M], cells: &[Slot<[f32; M]>; 32]) -> [f32; M] {
    let add = |a: [f32; M], b: [f32; M]| from_fn(|m| a[m] + b[m]);
    let step = |sum, bit: u32| add(sum, warp::shuffle_xor(sum, 1 << bit));
    let warp_sum = |values| (0..warp::size().ilog2()).fold(values, step);
    let sum = warp_sum(values);
    if warp::lane() == 0 {
        cells[warp::index()].set(sum);
    }
    block::sync();
    let cell = cells.get(warp::lane()).filter(|_| warp::lane() * warp::size() < block::dim().x);
    warp_sum(cell.map_or([0.0; M], Slot::get))
}

/// Needs a block for each row. `fraction` is one over the numbers in a row.
///
/// Each block has the cache fetch the packets that are `lead` further on, which keeps the memory busy.
#[kernel(fast_math)]
pub fn forward<T: Real + Packable<N>, const N: usize, const K: usize>(
    x: &[Packet<T, N>],
    weight: &[Packet<T, N>],
    y: &[Slot<Packet<T, N>>],
    lead: usize,
    fraction: f32,
    eps: f32,
) {
    let (width, start) = (weight.len(), block::index().x * weight.len());
    let ahead = |k| x.get(start + lead + column(k).min(width - 1));
    let (x, y) = (&x[start..start + width], &y[start..start + width]);
    let wide = |packet: Packet<T, N>| packet.map(T::widen);
    let (packets, weights) = (load::<_, K>(x), load::<_, K>(weight));
    (0..K).filter_map(ahead).for_each(hint::prefetch);

    let square = |x| dot(wide(x), wide(x));
    let own = (0..K).map(|k| if column(k) < width { square(packets[k]) } else { 0.0 });
    let squares = own.sum::<f32>() + unheld::<K>(width).map(|i| square(x[i])).sum::<f32>();
    let [squares] = block_sum([squares], shared!([Slot<[f32; 1]>; 32]));
    let scale = 1.0 / (squares * fraction + eps).sqrt();

    let result = |x, weight| Packet(times(wide(x).map(|x| x * scale), wide(weight)).map(T::narrow));
    held::<K>(width).for_each(|k| y[column(k)].set(result(packets[k], weights[k])));
    unheld::<K>(width).for_each(|i| y[i].set(result(x[i], weight[i])));
}

/// What the backward pass needs beside its buffers.
#[derive(Clone, Copy, DeviceCopy)]
pub struct Backward {
    pub rows: usize,
    /// The rows of `dy` and `x` that are on their way to shared memory: 1 or 2.
    pub stages: usize,
    pub fraction: f32,
    pub eps: f32,
}

/// Each block writes its rows of `dx`, and their share of the weight's gradient to its row of
/// `shares`. The scale costs no reading to work out again, so the forward pass keeps nothing.
#[kernel(fast_math)]
pub fn backward<T: Real + Packable<N>, const N: usize, const K: usize>(
    dy: &[Packet<T, N>],
    x: &[Packet<T, N>],
    weight: &[Packet<T, N>],
    dx: &[Slot<Packet<T, N>>],
    shares: &[Slot<Packet<f32, N>>],
    settings: Backward,
) where
    f32: Packable<N>,
{
    let Backward { rows, stages, fraction, eps } = settings;
    let (width, first, step) = (weight.len(), block::index().x, grid::dim().x);
    let wide = |packet: Packet<T, N>| packet.map(T::widen);

    // Only this thread uses its cells, so they need no barrier.
    let staged = block::dynamic_shared::<Slot<Packet<T, N>>>();
    let cell = |stage: usize, side: usize, k: usize| &staged[column((stage * 2 + side) * K + k)];
    let fetch = |stage: usize, row: usize| {
        if row < rows {
            held::<K>(width).for_each(|k| {
                async_copy::start(cell(stage, 0, k), &dy[row * width + column(k)]);
                async_copy::start(cell(stage, 1, k), &x[row * width + column(k)]);
            });
        }
        async_copy::commit();
    };
    for stage in 0..stages {
        hint::unroll::<1>();
        // Cells past the end of a row are read and then ignored.
        for k in (0..K).filter(|&k| column(k) >= width) {
            (0..2).for_each(|side| cell(stage, side, k).set(Packet::default()));
        }
        fetch(stage, first + stage * step);
    }
    let (weights, shares) = (load::<_, K>(weight), &shares[first * width..][..width]);
    let (mut own_shares, mut stage) = ([[0.0; N]; K], 0);
    unheld::<K>(width).for_each(|i| shares[i].set(Packet([0.0; N])));

    for (turn, row) in (first..rows).step_by(step).enumerate() {
        if stages == 2 {
            async_copy::wait::<1>()
        } else {
            async_copy::wait::<0>()
        }
        let [dys, xs]: [[_; K]; 2] = [0, 1].map(|side| from_fn(|k| cell(stage, side, k).get()));
        let packets = |k: usize| [dys[k], xs[k], weights[k]].map(wide);
        let read = |i| [dy[row * width + i], x[row * width + i], weight[i]].map(wide);

        let mut sums = [0.0; 2];
        let mut add = |[dy, x, weight]: [[f32; N]; 3]| {
            sums = [sums[0] + dot(x, x), sums[1] + dot(x, times(dy, weight))];
        };
        held::<K>(width).map(packets).for_each(&mut add);
        unheld::<K>(width).map(read).for_each(&mut add);
        // A later row is on its way while the block finishes this one.
        fetch(stage, row + stages * step);
        stage = if stage + 1 == stages { 0 } else { stage + 1 };
        let [squares, along] = block_sum(sums, &shared!([[Slot<[f32; 2]>; 32]; 2])[turn % 2]);
        let scale = 1.0 / (squares * fraction + eps).sqrt();
        let mean_along = along * scale * fraction;

        let finish = |i: usize, [dy, x, weight]: [[f32; N]; 3], share: [f32; N]| {
            let unit = x.map(|x| x * scale);
            let gradient = |n: usize| T::narrow((dy[n] * weight[n] - unit[n] * mean_along) * scale);
            dx[row * width + i].set(Packet(from_fn(gradient)));
            from_fn(|n| share[n] + dy[n] * unit[n])
        };
        held::<K>(width).for_each(|k| own_shares[k] = finish(column(k), packets(k), own_shares[k]));
        unheld::<K>(width).for_each(|i| shares[i].update(|it| Packet(finish(i, read(i), *it))));
    }
    held::<K>(width).for_each(|k| shares[column(k)].set(Packet(own_shares[k])));
}

/// The columns that a block of `sum_rows` takes, and the threads that share each.
pub const SUM_BLOCK: (usize, usize) = (16, 32);

/// Adds up the rows of `shares`, always in one order.
#[kernel(block = (SUM_BLOCK.0, SUM_BLOCK.1), min_blocks = 2)]
pub fn sum_rows<T: Real>(shares: &[f32], rows: usize, sums: &[Slot<T>]) {
    /// The loads that a thread has in flight.
    const BATCH: usize = 9;
    let (width, place) = (sums.len(), thread::index());
    let column = (block::index().x * SUM_BLOCK.0 + place.x).min(width - 1);
    let mut sum = 0.0;
    for first in (place.y..rows).step_by(BATCH * SUM_BLOCK.1) {
        hint::unroll::<1>();
        let share = |n| shares[..rows * width].get((first + n * SUM_BLOCK.1) * width + column);
        sum += from_fn::<_, BATCH, _>(|n| share(n).map_or(0.0, |it| *it)).iter().sum::<f32>();
    }
    let parts = shared!([[Slot<f32>; SUM_BLOCK.0]; SUM_BLOCK.1]);
    parts[place.y][place.x].set(sum);
    block::sync();
    if place.y == 0 && block::index().x * SUM_BLOCK.0 + place.x < width {
        sums[column].set(T::narrow(parts.iter().map(|part| part[place.x].get()).sum()));
    }
}
