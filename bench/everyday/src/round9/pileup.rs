//! Counts the bases and the gaps that aligned reads put at each place of a genome.

use crate::prelude::*;

const READ: usize = 100;
/// Each place has a count for each of the four bases, and then one for gaps.
const COUNTS: usize = 5;
const GAP: usize = 4;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u16)]
enum Step {
    Match(u16),
    Insert(u16),
    Delete(u16),
    Skip(u16),
    Clip(u16),
}

/// Each call has a base in its two low bits, and its quality in the others.
fn walk(steps: &[Step], mut calls: &[u8], mut place: usize, least: u8, mut add: impl FnMut(usize)) {
    for &step in steps {
        match step {
            Step::Match(len) => {
                let (matched, rest) = calls.split_at(len.into());
                for (place, call) in (place..).zip(matched) {
                    if call >> 2 >= least {
                        add(place * COUNTS + usize::from(call & 3));
                    }
                }
                (calls, place) = (rest, place + matched.len());
            }
            Step::Insert(len) | Step::Clip(len) => calls = &calls[len.into()..],
            Step::Delete(len) => {
                for _ in 0..len {
                    add(place * COUNTS + GAP);
                    place += 1;
                }
            }
            Step::Skip(len) => place += usize::from(len),
        }
    }
}

#[kernel(block = 128)]
fn pileup(
    places: &[u32],
    calls: &[[u8; READ]],
    steps: &[Step],
    starts: &[u32],
    least_quality: u8,
    counts: &[AtomicU32],
) {
    let read = thread::global_index();
    let Some(&place) = places.get(read) else { return };
    let own = &steps[starts[read] as usize..starts[read + 1] as usize];
    walk(own, &calls[read], place as usize, least_quality, |count| {
        counts[count].fetch_add(1, Ordering::Relaxed);
    });
}

/// It covers fewer than 1,000 places.
fn alignment(rng: &mut Rng) -> Vec<Step> {
    let (mut steps, mut left) = (Vec::new(), READ as u16);
    loop {
        let len = rng.u16(15..120).min(left);
        steps.push(Step::Match(len));
        left -= len;
        if left == 0 {
            return steps;
        }
        let len = rng.u16(1..5).min(left - 1);
        let (step, used) = match rng.u8(..8) {
            0..3 => (Step::Insert(len), len),
            3..6 => (Step::Delete(len), 0),
            6 => (Step::Skip(rng.u16(20..100)), 0),
            _ => return [steps, vec![Step::Clip(left)]].concat(),
        };
        steps.push(step);
        left -= used;
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, least) = (trial.size(1 << 19), 10);
    let places = trial.upload(trial.draw(n, |rng, i| 4 * i as u32 + rng.u32(..4)))?;
    let calls = trial.random(n, |rng| [(); READ].map(|()| rng.u8(..168)))?;
    let alignments = trial.draw(n, |rng, _| alignment(rng));
    let (steps, starts) = trial.upload_lists(&alignments)?;
    let mut counts = vec![0; (4 * n + 1000) * COUNTS];
    for (read, own) in alignments.iter().enumerate() {
        walk(own, &calls[read], places[read] as usize, least, |count| counts[count] += 1);
    }
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (counts.len(), 0_u32),
        ours: &|device, grid, to| {
            let (places, calls) = (&places.buffer, &calls.buffer);
            pileup::launch(device, grid, places, calls, &steps.buffer, &starts.buffer, least, to)
        },
        twin: &[&places, &n, &calls, &steps, &starts, &u32::from(least)],
        expected: &|i| counts[i],
        agreement: EXACT,
    })
}
