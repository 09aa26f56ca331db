//! How often each pattern occurs in a text, by two binary searches of its suffix array.

use std::cmp::Ordering::{self, Equal, Less};

use crate::prelude::*;

const LONGEST: usize = 16;

/// `Equal` if the suffix starts with the pattern.
fn compare(suffix: &[u8], pattern: &[u8]) -> Ordering {
    match suffix.iter().zip(pattern).find(|(a, b)| a != b) {
        Some((a, b)) => a.cmp(b),
        None if suffix.len() < pattern.len() => Less,
        None => Equal,
    }
}

fn occurrences(text: &[u8], suffixes: &[u32], pattern: &[u8]) -> u32 {
    let order = |start: u32| compare(&text[start as usize..], pattern);
    let first = suffixes.partition_point(|&start| order(start).is_lt());
    suffixes[first..].partition_point(|&start| order(start).is_eq()) as u32
}

#[kernel(block = 128)]
fn suffix_search(
    text: &[u8],
    suffixes: &[u32],
    patterns: &[u8],
    starts: &[u32],
    counts: Disjoint<u32>,
) {
    for (i, count) in counts {
        *count = occurrences(text, suffixes, &patterns[starts[i] as usize..starts[i + 1] as usize]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, len) = (trial.size(1 << 19), trial.size(1 << 20));
    let text = trial.random(len, |rng| b"ACGT"[rng.usize(..4)])?;
    // No pattern tells apart suffixes that start with the same bases.
    let mut keyed = trial.draw(len, |_, start| {
        let bases = (start..start + LONGEST).map(|at| text.get(at).copied().unwrap_or(0));
        (bases.fold(0, |key, base| key << 8 | u128::from(base)), start as u32)
    });
    keyed.sort_unstable();
    let suffixes = trial.upload(keyed.iter().map(|&(_, start)| start).collect())?;
    let lists = trial.draw(n, |rng, _| {
        let mut pattern = text[rng.usize(..len - LONGEST)..][..rng.usize(6..=LONGEST)].to_vec();
        pattern[5] = b"ACGT"[rng.usize(..4)];
        pattern
    });
    let (patterns, starts) = trial.upload_lists(&lists)?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, u32::MAX),
        ours: &|device, grid, to| {
            let (text, suffixes, patterns) = (&text.buffer, &suffixes.buffer, &patterns.buffer);
            suffix_search::launch(device, grid, text, suffixes, patterns, &starts.buffer, to)
        },
        twin: &[&text, &suffixes, &len, &patterns, &starts, &n],
        expected: &|i| occurrences(&text, &suffixes, &lists[i]),
        agreement: EXACT,
    })
}
