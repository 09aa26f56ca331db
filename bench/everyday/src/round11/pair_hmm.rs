//! The likelihood of each read given a haplotype, summed over all alignments by the forward algorithm.

use crate::prelude::*;

const READ: usize = 32;
const OPEN: f32 = 1e-3;
const EXTEND: f32 = 0.1;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Read {
    haplotype: u32,
    bases: [u8; READ],
    /// On the Phred scale.
    qualities: [u8; READ],
}

#[derive(Clone, Copy, Default)]
struct Chances {
    matched: f32,
    inserted: f32,
    deleted: f32,
}

fn log_likelihood(read: &Read, haplotype: &[u8]) -> f32 {
    let errors = read.qualities.map(|it| 10_f32.powf(-0.1 * f32::from(it)));
    // The read may start anywhere.
    let start = Chances { deleted: 1.0 / haplotype.len() as f32, ..Chances::default() };
    let (mut column, mut total) = ([Chances::default(); READ], 0.0);
    for &letter in haplotype {
        let (mut diagonal, mut above) = (start, start);
        for ((cell, &base), &error) in column.iter_mut().zip(&read.bases).zip(&errors) {
            let emitted = if base == letter { 1.0 - error } else { error * (1.0 / 3.0) };
            let gapped = diagonal.inserted + diagonal.deleted;
            above = Chances {
                matched: emitted
                    * (diagonal.matched * (1.0 - 2.0 * OPEN) + gapped * (1.0 - EXTEND)),
                inserted: above.matched * OPEN + above.inserted * EXTEND,
                deleted: cell.matched * OPEN + cell.deleted * EXTEND,
            };
            diagonal = std::mem::replace(cell, above);
        }
        total += above.matched + above.inserted;
    }
    total.log10()
}

#[kernel(block = 128)]
fn pair_hmm(reads: &[Read], letters: &[u8], starts: &[u32], likelihoods: Disjoint<f32>) {
    for (i, likelihood) in likelihoods {
        let read = &reads[i];
        let number = read.haplotype as usize;
        let haplotype = &letters[starts[number] as usize..starts[number + 1] as usize];
        *likelihood = log_likelihood(read, haplotype);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, depth) = (trial.size(1 << 19), 24);
    let base = |rng: &mut Rng| b"ACGT"[rng.usize(..4)];
    let haplotypes = trial.draw(n.div_ceil(depth), |rng, _| {
        (0..rng.usize(48..72)).map(|_| base(rng)).collect::<Vec<_>>()
    });
    let (letters, starts) = trial.upload_lists(&haplotypes)?;
    let reads = trial.upload(trial.draw(n, |rng, i| {
        let source = &haplotypes[i / depth];
        let (first, deletion) = (rng.usize(..source.len() - READ), rng.usize(..4 * READ));
        let bases = std::array::from_fn(|k| match rng.u8(..40) {
            0 => base(rng),
            _ => source[first + k + usize::from(k >= deletion)],
        });
        let qualities = std::array::from_fn(|_| rng.u8(10..40));
        Read { haplotype: (i / depth) as u32, bases, qualities }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, f32::NAN),
        ours: &|device, grid, to| {
            pair_hmm::launch(device, grid, &reads.buffer, &letters.buffer, &starts.buffer, to)
        },
        twin: &[&reads, &letters, &starts, &n],
        expected: &|i| log_likelihood(&reads[i], &haplotypes[i / depth]),
        agreement: within(1e-4),
    })
}
