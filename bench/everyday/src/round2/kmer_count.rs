//! Counts the words of eleven bases in reads of DNA, each as one with its reverse complement.

use crate::prelude::*;

const K: usize = 11;
const MASK: u32 = (1 << (2 * K)) - 1;

fn encode(base: u8) -> Option<u32> {
    match base {
        b'A' => Some(0),
        b'C' => Some(1),
        b'G' => Some(2),
        b'T' => Some(3),
        _ => None,
    }
}

fn kmers(read: &[u8]) -> impl Iterator<Item = u32> {
    let (mut forward, mut reverse, mut run) = (0, 0, 0);
    read.iter().filter_map(move |&base| {
        let Some(code) = encode(base) else {
            run = 0;
            return None;
        };
        forward = (forward << 2 | code) & MASK;
        reverse = reverse >> 2 | (3 - code) << (2 * K - 2);
        run += 1;
        (run >= K).then(|| forward.min(reverse))
    })
}

#[kernel(block = 128)]
fn kmer_count(reads: &[u8], length: usize, counts: &[AtomicU32]) {
    if let Some(read) = reads.chunks_exact(length).nth(thread::global_index()) {
        for kmer in kmers(read) {
            counts[kmer as usize].fetch_add(1, Ordering::Relaxed);
        }
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, length) = (trial.size(1 << 18), 100);
    // Reads are pieces of one genome, so each of its words is seen many times.
    let genome = trial.draw(1 << 22, |rng, _| match rng.u8(..100) {
        0 => b'N',
        other => b"ACGT"[usize::from(other % 4)],
    });
    let starts = trial.draw(n, |rng, _| rng.usize(..genome.len() - length));
    let reads = trial.draw(n * length, |_, i| genome[starts[i / length] + i % length]);
    let (reads, mut counts) = (trial.upload(reads)?, vec![0_u32; 1 << (2 * K)]);
    reads.chunks(length).flat_map(kmers).for_each(|kmer| counts[kmer as usize] += 1);
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (counts.len(), 0),
        ours: &|device, grid, to| kmer_count::launch(device, grid, &reads.buffer, length, to),
        twin: &[&reads, &length, &n],
        expected: &|kmer| counts[kmer],
        agreement: EXACT,
    })
}
