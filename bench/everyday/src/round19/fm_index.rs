//! Cuts each read into exact matches with a genome by backward search, and keeps the longest.

use std::ops::Range;

use crate::prelude::*;

const ROWS_PER_BLOCK: usize = 32;
/// The four bases come before it.
const UNKNOWN_BASE: u8 = 4;

/// Some rows of the genome's Burrows-Wheeler transform.
#[derive(Clone, Copy, Default, DeviceCopy)]
#[repr(C)]
struct Block {
    /// The row to which each base leads from the block's first.
    first_rows: [u32; 4],
    occurrences: [u32; 4],
}

struct Index<'a> {
    blocks: &'a [Block],
    rows: usize,
}

impl Index<'_> {
    fn step_back(&self, row: usize, base: usize) -> usize {
        let block = &self.blocks[row / ROWS_PER_BLOCK];
        let earlier = block.occurrences[base] & ((1 << (row % ROWS_PER_BLOCK)) - 1);
        (block.first_rows[base] + earlier.count_ones()) as usize
    }

    /// The rows of a match with one more base in front, if the genome has it.
    fn extend(&self, rows: &Range<usize>, base: u8) -> Option<Range<usize>> {
        if base >= UNKNOWN_BASE {
            return None;
        }
        let rows = self.step_back(rows.start, base.into())..self.step_back(rows.end, base.into());
        (!rows.is_empty()).then_some(rows)
    }

    /// A seed is its start in the read, its length, its first row and its number of rows.
    fn longest_seed(&self, read: &[u8]) -> [u32; 4] {
        let (mut rows, mut len) = (0..self.rows, 0);
        let mut longest = [0; 4];
        for (start, &base) in read.iter().enumerate().rev() {
            // A base that ends a match is most likely an error, so the next match leaves it out.
            (rows, len) = match self.extend(&rows, base) {
                Some(narrower) => (narrower, len + 1),
                None => (0..self.rows, 0),
            };
            if len > longest[1] {
                longest = [start as u32, len, rows.start as u32, rows.len() as u32];
            }
        }
        longest
    }
}

#[kernel]
fn fm_index(
    blocks: &[Block],
    rows: usize,
    bases: &[u8],
    starts: &[u32],
    seeds: Disjoint<[u32; 4]>,
) {
    let index = Index { blocks, rows };
    for (i, seed) in seeds {
        *seed = index.longest_seed(&bases[starts[i] as usize..starts[i + 1] as usize]);
    }
}

/// There is a row for each suffix, and the empty one is the first.
fn transform(genome: &[u8]) -> Vec<Block> {
    let mut suffixes = Vec::from_iter(0..=genome.len());
    suffixes.sort_unstable_by_key(|&start| &genome[start..]);
    let mut next_rows =
        [0, 1, 2, 3].map(|base| 1 + genome.iter().filter(|&&it| it < base).count() as u32);
    let mut blocks = Vec::new();
    for chunk in suffixes.chunks(ROWS_PER_BLOCK) {
        let mut block = Block { first_rows: next_rows, ..Block::default() };
        for (bit, &start) in chunk.iter().enumerate().filter(|&(_, &start)| start > 0) {
            let base = usize::from(genome[start - 1]);
            block.occurrences[base] |= 1 << bit;
            next_rows[base] += 1;
        }
        blocks.push(block);
    }
    // A range may end just after a full block.
    blocks.push(Block { first_rows: next_rows, ..Block::default() });
    blocks
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 19);
    let genome = trial.draw(trial.size(1 << 21), |rng, _| rng.u8(..UNKNOWN_BASE));
    let (blocks, rows) = (trial.upload(transform(&genome))?, genome.len() + 1);
    let reads = trial.draw(n, |rng, _| {
        let len = rng.usize(60..120);
        let original = &genome[rng.usize(..genome.len() - len)..][..len];
        let misread = |&base: &u8| if rng.f32() < 0.03 { rng.u8(..=UNKNOWN_BASE) } else { base };
        Vec::from_iter(original.iter().map(misread))
    });
    let (bases, starts) = trial.upload_lists(&reads)?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [u32::MAX; 4]),
        ours: &|device, grid, to| {
            fm_index::launch(device, grid, &blocks.buffer, rows, &bases.buffer, &starts.buffer, to)
        },
        twin: &[&blocks, &rows, &bases, &starts, &n],
        expected: &|i| Index { blocks: &blocks, rows }.longest_seed(&reads[i]),
        agreement: EXACT,
    })
}
