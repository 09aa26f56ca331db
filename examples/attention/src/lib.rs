//! The forward pass of attention in `bf16`, as FlashAttention does it: no matrix of scores is ever stored.
//!
//! `docs/tiles.md` explains what the kernel is made of.

pub mod kernel;

use half::bf16;
use kernite::prelude::*;
use kernite::{Matrix, Queue, Result};

pub use self::kernel::HEAD;
use self::kernel::{Stages, attend};

/// The queries of a block, and the keys of a step.
pub type Tiling = [usize; 2];

/// What the tuner chooses from. The first fits in any GPU's shared memory.
pub fn tilings(is_causal: bool) -> &'static [Tiling] {
    if is_causal { &[[64, 64], [128, 128]] } else { &[[64, 64], [128, 176]] }
}

/// Sets `output` to `softmax(queries × keysᵀ / √HEAD) × values`, and returns the tiling that was the fastest.
///
/// Each input has a matrix of [`HEAD`] columns for each head. If it `is_causal`, a query sees no later key.
pub fn attention(
    queue: &impl Queue,
    tilings: &[Tiling],
    inputs @ [queries, keys, values]: [Matrix<bf16>; 3],
    is_causal: bool,
    output: &mut DeviceSlice<bf16>,
) -> Result<Tiling> {
    let heads = queries.count();
    assert!(
        inputs.iter().all(|it| (it.count(), it.columns()) == (heads, HEAD)),
        "the heads must agree"
    );
    assert_eq!(keys.rows(), values.rows(), "each key must have a value");
    assert_eq!(
        output.len(),
        heads * queries.rows() * HEAD,
        "each query must have a row of the output"
    );
    let sizes = [heads, queries.rows(), keys.rows()].map(usize::ilog2);
    kernite::tune(queue, (sizes, is_causal), tilings, |queue, tiling| match (tiling, is_causal) {
        ([64, 64], true) => launch::<64, 64, true>(queue, inputs, 1, output),
        ([64, 64], false) => launch::<64, 64, false>(queue, inputs, 1, output),
        ([128, 128], true) => launch::<128, 128, true>(queue, inputs, 2, output),
        ([128, 176], false) => launch::<128, 176, false>(queue, inputs, 2, output),
        _ => panic!("no kernel has the tiling {tiling:?}"),
    })
}

fn launch<const QUERIES: usize, const KEYS: usize, const IS_CAUSAL: bool>(
    queue: &impl Queue,
    [queries, keys, values]: [Matrix<bf16>; 3],
    stages: usize,
    output: &mut DeviceSlice<bf16>,
) -> Result<()> {
    let bytes = block::carved_bytes::<Stages<QUERIES, KEYS>>([1, stages, stages, QUERIES / 64]);
    let pairs = queries.count() * queries.rows().div_ceil(2 * QUERIES);
    let grid = Grid::new(pairs.min(queue.device().info().multiprocessors()), 128 + 2 * QUERIES);
    let (output, scale) = (output.matrix_mut(queries.rows(), HEAD)?, (HEAD as f32).sqrt().recip());
    attend::<QUERIES, KEYS, IS_CAUSAL>::launch(
        queue,
        grid.shared_bytes(bytes),
        queries,
        keys,
        values,
        output,
        scale,
        stages,
    )
}

/// The row of the output for one `query`, given the keys and the values that it sees.
pub fn on_host(query: &[f64], keys: &[f64], values: &[f64]) -> Vec<f64> {
    let score =
        |key: &[f64]| key.iter().zip(query).map(|(k, q)| k * q).sum::<f64>() / (HEAD as f64).sqrt();
    let scores = Vec::from_iter(keys.chunks(HEAD).map(score));
    let greatest = scores.iter().copied().fold(f64::MIN, f64::max);
    let weights = Vec::from_iter(scores.iter().map(|score| (score - greatest).exp()));
    let sum = |column: usize| {
        weights.iter().zip(values.chunks(HEAD)).map(|(w, row)| w * row[column]).sum::<f64>()
    };
    let total: f64 = weights.iter().sum();
    (0..HEAD).map(|column| sum(column) / total).collect()
}
