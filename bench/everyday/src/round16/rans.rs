//! Decodes pages of range asymmetric numeral systems. The 32 coders of a page share one stream, and
//! vote to find their places in it.

use crate::prelude::*;

const CODERS: usize = 32;
const PAGE: usize = 4096;
const PRECISION: u32 = 12;
const SLOTS: usize = 1 << PRECISION;
const LEAST_STATE: u32 = 1 << 16;

/// The slots that belong to a symbol.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Share {
    start: u16,
    frequency: u16,
}

#[kernel(block = 128)]
fn rans(
    symbols: &[u8],
    shares: &[Share],
    states: &[u32],
    words: &[u16],
    starts: &[u32],
    text: &[Slot<u8>],
) {
    let (i, coders) = (thread::global_index(), warp::tile::<CODERS>());
    let Some(mut state) = states.get(i).copied() else { return };
    let (page, rank) = (i / CODERS, coders.rank());
    let mut stream = &words[starts[page] as usize..starts[page + 1] as usize];
    for row in text[page * PAGE..][..PAGE].chunks_exact(CODERS) {
        let slot = state % SLOTS as u32;
        let symbol = symbols[slot as usize];
        let Share { start, frequency } = shares[usize::from(symbol)];
        row[rank].set(symbol);
        state = u32::from(frequency) * (state >> PRECISION) + slot - u32::from(start);
        let readers = coders.ballot(state < LEAST_STATE);
        if state < LEAST_STATE {
            let earlier = (readers & ((1 << rank) - 1)).count_ones();
            state = state << 16 | u32::from(stream[earlier as usize]);
        }
        stream = &stream[readers.count_ones() as usize..];
    }
}

fn encode(shares: &[Share], page: &[u8]) -> ([u32; CODERS], Vec<u16>) {
    let (mut states, mut words) = ([LEAST_STATE; CODERS], Vec::with_capacity(PAGE / 2));
    for (k, &symbol) in page.iter().enumerate().rev() {
        let (state, share) = (&mut states[k % CODERS], shares[usize::from(symbol)]);
        let frequency = u32::from(share.frequency);
        if *state >> (32 - PRECISION) >= frequency {
            words.push(*state as u16);
            *state >>= 16;
        }
        *state = ((*state / frequency) << PRECISION) + *state % frequency + u32::from(share.start);
    }
    words.reverse();
    (states, words)
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 15);
    let symbols = trial.upload(
        trial.draw(SLOTS, |_, slot| (200.0 * (slot as f64 / SLOTS as f64).powi(4)) as u8),
    )?;
    let shares = trial.upload(trial.draw(256, |_, symbol| {
        let [start, end] =
            [symbol, symbol + 1].map(|k| symbols.partition_point(|&it| usize::from(it) < k) as u16);
        Share { start, frequency: end - start }
    }))?;
    // The pages are windows of one text, which is quicker to make.
    let source = trial.draw(n * 16 + PAGE, |rng, _| symbols[rng.usize(..SLOTS)]);
    let page = |number: usize| &source[number * 16..][..PAGE];
    let (states, streams): (Vec<_>, Vec<_>) =
        trial.draw(n, |_, number| encode(&shares, page(number))).into_iter().unzip();
    let (states, (words, starts)) = (trial.upload(states.concat())?, trial.upload_lists(&streams)?);
    trial.compare(Job {
        shape: Shape::cover(states.len(), 128),
        output: (n * PAGE, u8::MAX),
        ours: &|device, grid, to| {
            let (symbols, shares, states) = (&symbols.buffer, &shares.buffer, &states.buffer);
            rans::launch(device, grid, symbols, shares, states, &words.buffer, &starts.buffer, to)
        },
        twin: &[&symbols, &shares, &states, &states.len(), &words, &starts],
        expected: &|i| page(i / PAGE)[i % PAGE],
        agreement: EXACT,
    })
}
