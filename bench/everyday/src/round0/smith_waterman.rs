//! Scores of local alignments with affine gaps, with a thread for each pair of sequences.

use crate::prelude::*;

const QUERY: usize = 64;
const MATCH: i32 = 2;
const MISMATCH: i32 = -3;
const OPEN: i32 = 5;
const EXTEND: i32 = 2;

fn align(queries: &[u8], targets: &[u8], length: usize, pair: usize) -> i32 {
    let query = &queries[pair * QUERY..][..QUERY];
    let target = &targets[pair * length..][..length];
    let (mut above, mut gap_above) = ([0; QUERY], [0; QUERY]);
    let mut best = 0;
    for &base in target {
        let (mut diagonal, mut left, mut gap_left) = (0, 0, 0);
        for (j, &wanted) in query.iter().enumerate() {
            gap_above[j] = (gap_above[j] - EXTEND).max(above[j] - OPEN);
            gap_left = (gap_left - EXTEND).max(left - OPEN);
            let paired = diagonal + if wanted == base { MATCH } else { MISMATCH };
            diagonal = above[j];
            left = paired.max(gap_above[j]).max(gap_left).max(0);
            above[j] = left;
            best = best.max(left);
        }
    }
    best
}

#[kernel(block = 128)]
fn smith_waterman(queries: &[u8], targets: &[u8], length: usize, scores: Disjoint<i32>) {
    for (pair, score) in scores {
        *score = align(queries, targets, length, pair);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, length) = (trial.size(1 << 17), 150);
    let base = |rng: &mut Rng| b"ACGT"[rng.usize(..4)];
    let targets = trial.random(n * length, base)?;
    // A query is a piece of its target, with a gap and some changed bases.
    let queries = trial.upload(trial.draw(n * QUERY, |rng, i| {
        let (pair, j) = (i / QUERY, i % QUERY);
        let at = pair % 61 + j + if j > pair % 53 { 2 } else { 0 };
        if rng.u8(..8) == 0 { base(rng) } else { targets[pair * length + at] }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, -1),
        ours: &|device, grid, scores| {
            smith_waterman::launch(device, grid, &queries.buffer, &targets.buffer, length, scores)
        },
        twin: &[&queries, &targets, &length, &n],
        expected: &|pair| align(&queries, &targets, length, pair),
        agreement: EXACT,
    })
}
