//! The most bonds that each strand of RNA can make by Nussinov's method, with a block for each.

use crate::prelude::*;

const LONGEST: usize = 64;
const SHORTEST_LOOP: usize = 3;

fn bonds(a: u8, b: u8) -> u16 {
    match (a, b) {
        (b'G', b'C') | (b'C', b'G') => 3,
        (b'A', b'U') | (b'U', b'A') => 2,
        (b'G', b'U') | (b'U', b'G') => 1,
        _ => 0,
    }
}

/// The score of the bases from `first` to `first + span`, given those of all shorter spans.
fn best(strand: &[u8], known: impl Fn(usize, usize) -> u16, span: usize, first: usize) -> u16 {
    if span <= SHORTEST_LOOP {
        return 0;
    }
    let closed = known(span - 2, first + 1) + bonds(strand[first], strand[first + span]);
    (0..span)
        .map(|left| known(left, first) + known(span - 1 - left, first + left + 1))
        .fold(closed, u16::max)
}

#[kernel(block = LONGEST)]
fn rna_folding(bases: &[u8], starts: &[u32], scores: &[Slot<u32>]) {
    let table = shared!([[Slot<u16>; LONGEST]; LONGEST]);
    let (i, first) = (block::index().x, thread::rank());
    let strand = &bases[starts[i] as usize..starts[i + 1] as usize];
    for (span, row) in table[..strand.len()].iter().enumerate() {
        if first + span < strand.len() {
            row[first].set(best(strand, |span, first| table[span][first].get(), span, first));
        }
        block::sync();
    }
    if first == 0 {
        scores[i].set(table[strand.len() - 1][0].get().into());
    }
}

fn fold_on_host(strand: &[u8]) -> u32 {
    let mut table = [[0; LONGEST]; LONGEST];
    for span in 0..strand.len() {
        for first in 0..strand.len() - span {
            table[span][first] = best(strand, |span, first| table[span][first], span, first);
        }
    }
    table[strand.len() - 1][0].into()
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 15);
    let strands = trial.draw(n, |rng, _| {
        (0..rng.usize(40..=LONGEST)).map(|_| b"ACGU"[rng.usize(..4)]).collect::<Vec<_>>()
    });
    let (bases, starts) = trial.upload_lists(&strands)?;
    trial.compare(Job {
        shape: Shape::new(n, LONGEST),
        output: (n, u32::MAX),
        ours: &|device, grid, to| {
            rna_folding::launch(device, grid, &bases.buffer, &starts.buffer, to)
        },
        twin: &[&bases, &starts],
        expected: &|i| fold_on_host(&strands[i]),
        agreement: EXACT,
    })
}
