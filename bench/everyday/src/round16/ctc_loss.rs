//! The loss of connectionist temporal classification, with a block for each utterance and a thread for
//! each letter of its transcript and each blank around them.

use crate::prelude::*;

const LETTERS: usize = 32;
const MOST_STATES: usize = 128;
const BLANK: u8 = 0;
const IMPOSSIBLE: f32 = f32::NEG_INFINITY;

/// The logarithm of each letter's probability.
type Frame = [f32; LETTERS];

fn log_sum<const N: usize>(logs: [f32; N]) -> f32 {
    let most = logs.into_iter().fold(IMPOSSIBLE, f32::max);
    if most == IMPOSSIBLE {
        return most;
    }
    most + logs.iter().map(|it| (it - most).exp()).sum::<f32>().ln()
}

/// A state's letter, and whether a path may skip the blank before it.
fn describe(transcript: &[u8], state: usize) -> (usize, bool) {
    match transcript.get(state / 2) {
        Some(&letter) if state % 2 == 1 => {
            (letter.into(), state > 1 && transcript[state / 2 - 1] != letter)
        }
        _ => (BLANK.into(), false),
    }
}

#[kernel(block = MOST_STATES)]
fn ctc_loss(
    frames: &[Frame],
    frame_starts: &[u32],
    letters: &[u8],
    letter_starts: &[u32],
    losses: &[Slot<f32>],
) {
    let [old, new] = shared!([[Slot<f32>; MOST_STATES]; 2]);
    let (mut old, mut new) = (old, new);
    let (i, state) = (block::index().x, thread::rank());
    let own = |starts: &[u32]| starts[i] as usize..starts[i + 1] as usize;
    let transcript = &letters[own(letter_starts)];
    let (last, (letter, may_skip)) = (2 * transcript.len(), describe(transcript, state));
    old[state].set(if state == 0 { 0.0 } else { IMPOSSIBLE });
    block::sync();
    for frame in &frames[own(frame_starts)] {
        if state <= last {
            let stepped = if state > 0 { old[state - 1].get() } else { IMPOSSIBLE };
            let skipped = if may_skip { old[state - 2].get() } else { IMPOSSIBLE };
            new[state].set(log_sum([old[state].get(), stepped, skipped]) + frame[letter]);
        }
        block::sync();
        std::mem::swap(&mut old, &mut new);
    }
    if state == 0 {
        losses[i].set(-log_sum([old[last].get(), old[last - 1].get()]));
    }
}

/// An `f64` has the range to do without logarithms.
fn loss_on_host(frames: &[Frame], transcript: &[u8]) -> f32 {
    let mut paths = vec![0.0; 2 * transcript.len() + 1];
    paths[0] = 1.0;
    for frame in frames {
        let chances = frame.map(|it| f64::from(it).exp());
        for state in (0..paths.len()).rev() {
            let (letter, may_skip) = describe(transcript, state);
            let first = state.saturating_sub(1 + usize::from(may_skip));
            paths[state] = paths[first..=state].iter().sum::<f64>() * chances[letter];
        }
    }
    -paths.iter().rev().take(2).sum::<f64>().ln() as f32
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 13);
    let utterances = trial.draw(n, |rng, _| {
        (0..rng.usize(100..160)).map(|_| rng.array::<LETTERS>(-6.0, -1.5)).collect::<Vec<_>>()
    });
    let transcripts = trial.draw(n, |rng, _| {
        (0..rng.usize(30..MOST_STATES / 2)).map(|_| rng.u8(1..LETTERS as u8)).collect::<Vec<_>>()
    });
    let (frames, frame_starts) = trial.upload_lists(&utterances)?;
    let (letters, letter_starts) = trial.upload_lists(&transcripts)?;
    trial.compare(Job {
        shape: Shape::new(n, MOST_STATES),
        output: (n, f32::NAN),
        ours: &|device, grid, to| {
            let (frames, frame_starts) = (&frames.buffer, &frame_starts.buffer);
            let (letters, letter_starts) = (&letters.buffer, &letter_starts.buffer);
            ctc_loss::launch(device, grid, frames, frame_starts, letters, letter_starts, to)
        },
        twin: &[&frames, &frame_starts, &letters, &letter_starts],
        expected: &|i| loss_on_host(&utterances[i], &transcripts[i]),
        agreement: within(2e-5),
    })
}
