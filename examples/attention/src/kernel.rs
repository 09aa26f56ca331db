//! The kernel. A block keeps a tile of queries, and passes over the keys with a running softmax.

use half::bf16;
use kernite::pipeline::{self, Outbox, Pipeline, Stage};
use kernite::prelude::*;
use kernite::warpgroup::Accumulator;
use kernite::{TensorMap, TensorMapMut};

/// The size of a head.
pub const HEAD: usize = 128;

/// The stages of the queries, the keys, the values and the output.
pub type Stages<const QUERIES: usize, const KEYS: usize> = (
    Stage<bf16, QUERIES, HEAD>,
    Stage<bf16, KEYS, HEAD>,
    Stage<bf16, KEYS, HEAD>,
    Stage<bf16, 64, 64>,
);

/// For each of a thread's two rows, the greatest score so far, and the sum of the weights relative to it.
struct Softmax {
    /// It turns a score into a power of two.
    scale: f32,
    greatest: [f32; 2],
    total: [f32; 2],
}

impl Softmax {
    /// The weights for more `scores`, and the factor by which all earlier weights shrink.
    #[inline(always)]
    fn weigh<const KEYS: usize>(
        &mut self,
        scores: Accumulator<f32, KEYS>,
    ) -> (Accumulator<f32, KEYS>, [f32; 2]) {
        let (scale, own) = (self.scale, scores.reduce_rows(f32::max));
        let greatest = [0, 1].map(|row| self.greatest[row].max(own[row] * scale));
        let shrink = [0, 1].map(|row| (self.greatest[row] - greatest[row]).exp2());
        let weights =
            scores.map_rows(greatest, |score, greatest| score.mul_add(scale, -greatest).exp2());
        let sums = weights.reduce_rows(|a, b| a + b);
        (self.greatest, self.total) =
            (greatest, [0, 1].map(|row| self.total[row] * shrink[row] + sums[row]));
        (weights, shrink)
    }
}

/// Sets each matrix of `output` to `softmax(queries × keysᵀ × scale) × values`. `scale` must be positive.
///
/// If `IS_CAUSAL`, a query sees no key after its own. `KEYS` must then be a multiple of `QUERIES`.
#[kernel(block = 128 + 2 * QUERIES, fast_math)]
pub fn attend<const QUERIES: usize, const KEYS: usize, const IS_CAUSAL: bool>(
    queries: TensorMap<bf16, QUERIES, HEAD>,
    keys: TensorMap<bf16, KEYS, HEAD>,
    values: TensorMap<bf16, KEYS, HEAD>,
    output: TensorMapMut<bf16, 64, 64>,
    scale: f32,
    stages: usize,
) {
    let (query_stages, key_stages, value_stages, output_stages) =
        block::carve_shared::<Stages<QUERIES, KEYS>>([1, stages, stages, QUERIES / 64]);
    // A block takes a late tile of queries and then an early one, which together see as many keys as any two.
    let pairs = queries.rows().div_ceil(2 * QUERIES);
    let own_pairs =
        (queries.count() * pairs).saturating_sub(block::index().x).div_ceil(grid::dim().x);
    let tiles = (0..2 * own_pairs).map(|turn| {
        let pair = block::index().x + turn / 2 * grid::dim().x;
        let (head, early) = (pair / pairs, pair % pairs);
        let top = QUERIES * if turn % 2 == 0 { 2 * pairs - 1 - early } else { early };
        let seen = if IS_CAUSAL { keys.rows().min(top + QUERIES) } else { keys.rows() };
        (head, top, seen.div_ceil(KEYS))
    });

    pipeline::run(
        (Pipeline::new(query_stages), Pipeline::new(key_stages), Pipeline::new(value_stages)),
        |_, (query_sender, key_sender, value_sender)| {
            for (head, top, steps) in tiles.clone() {
                // The last keys come first, as only they need a mask. The values are a step behind.
                key_sender.load(keys, (head, (steps - 1) * KEYS, 0));
                query_sender.load(queries, (head, top, 0));
                for step in (0..steps).rev() {
                    if step > 0 {
                        key_sender.load(keys, (head, (step - 1) * KEYS, 0));
                    }
                    value_sender.load(values, (head, step * KEYS, 0));
                }
            }
        },
        |group, (query_tiles, key_tiles, value_tiles)| {
            let mut outbox = Outbox::new(group, output, &output_stages[group.index()..][..1]);
            for (head, top, steps) in tiles.clone() {
                let own = query_tiles.wait().part::<64, HEAD>(64 * group.index(), 0);
                let (top, last) = (top + 64 * group.index(), (steps - 1) * KEYS);
                let scores = group.multiply(&own, key_tiles.wait().transposed()).wait();
                let scores = scores.map(|row, column, score| {
                    let seen = if IS_CAUSAL { keys.rows().min(top + row + 1) } else { keys.rows() };
                    if (column as u32) < (seen - last) as u32 { score } else { f32::NEG_INFINITY }
                });
                let scale = scale * std::f32::consts::LOG2_E;
                let mut softmax = Softmax { scale, greatest: [f32::MIN; 2], total: [0.0; 2] };
                let mut weights = softmax.weigh(scores).0.to_fragment::<bf16>();
                let mut sums = Accumulator::zero();
                for _ in 1..steps {
                    let key = key_tiles.wait().transposed();
                    let scores = group.multiply(&own, key);
                    // The tensor cores add the last step's values while the threads weigh this step's scores.
                    let value = value_tiles.wait();
                    let (scores, product) = scores.wait_behind(&weights, value, sums);
                    let (next, shrink) = softmax.weigh(scores);
                    sums = product.wait().map_rows(shrink, |sum, shrink| sum * shrink);
                    weights = next.to_fragment();
                }
                drop(own);
                let sums = group.multiply_add(weights, value_tiles.wait(), sums).wait();
                let shares = softmax.total.map(f32::recip);
                outbox.store((head, top, 0), &sums.map_rows(shares, |sum, share| sum * share));
            }
        },
    );
}
