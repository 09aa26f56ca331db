//! The score of the best chain of exact matches between each long read and a genome.

use crate::prelude::*;

const SEED: u32 = 15;
const LOOK_BACK: usize = 16;
const LONGEST_GAP: u32 = 500;
const BAND: u32 = 100;

/// A read's anchors are sorted by their places in the genome.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Anchor {
    genome: u32,
    read: u32,
}

impl Anchor {
    /// What it adds to a chain that ends at an `earlier` one, if it can follow that.
    fn gain_after(&self, earlier: &Self) -> Option<i32> {
        let in_read = self.read.checked_sub(earlier.read).filter(|&it| it > 0)?;
        let in_genome = self.genome - earlier.genome;
        let drift = in_read.abs_diff(in_genome);
        let cost = drift / 8 + drift.checked_ilog2().unwrap_or(0) / 2;
        (drift <= BAND).then(|| in_read.min(in_genome).min(SEED) as i32 - cost as i32)
    }
}

fn best_chain(anchors: &[Anchor]) -> i32 {
    let (mut scores, mut best) = ([0; LOOK_BACK], 0);
    for (i, anchor) in anchors.iter().enumerate() {
        let score = (i.saturating_sub(LOOK_BACK)..i)
            .rev()
            .take_while(|&j| anchor.genome - anchors[j].genome <= LONGEST_GAP)
            .filter_map(|j| Some(scores[j % LOOK_BACK] + anchor.gain_after(&anchors[j])?))
            .fold(SEED as i32, i32::max);
        scores[i % LOOK_BACK] = score;
        best = best.max(score);
    }
    best
}

#[kernel(block = 128)]
fn seed_chaining(anchors: &[Anchor], starts: &[u32], scores: Disjoint<i32>) {
    for (read, score) in scores {
        *score = best_chain(&anchors[starts[read] as usize..starts[read + 1] as usize]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 17);
    let reads: Vec<Vec<Anchor>> = trial.draw(n, |rng, _| {
        let (count, mut genome, mut read) = (rng.usize(20..100), rng.u32(..1 << 30), 0);
        let anchor = |_| {
            let step = rng.u32(4..90);
            genome += step;
            read += step + rng.u32(..7) - 3;
            // Repeats in the genome give false anchors.
            Anchor { genome, read: if rng.u8(..4) == 0 { rng.u32(..5000) } else { read } }
        };
        (0..count).map(anchor).collect()
    });
    let (anchors, starts) = trial.upload_lists(&reads)?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, -1),
        ours: &|device, grid, to| {
            seed_chaining::launch(device, grid, &anchors.buffer, &starts.buffer, to)
        },
        twin: &[&anchors, &starts, &n],
        expected: &|read| best_chain(&reads[read]),
        agreement: EXACT,
    })
}
