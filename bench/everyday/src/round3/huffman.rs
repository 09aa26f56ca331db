//! Decodes a canonical Huffman code a bit at a time, with a thread for each stream.

use crate::prelude::*;

const SYMBOLS: usize = 128;

struct Bits<'a> {
    bytes: std::slice::Iter<'a, u8>,
    held: u32,
    count: u32,
}

impl Iterator for Bits<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        if self.count == 0 {
            (self.held, self.count) = (u32::from(*self.bytes.next()?), 8);
        }
        self.count -= 1;
        Some(self.held >> self.count & 1)
    }
}

/// `counts` has the number of codes of each length from one up, and `alphabet` their symbols.
fn next_symbol(bits: &mut Bits, counts: &[u32], alphabet: &[u8]) -> Option<u8> {
    let (mut rank, mut shorter) = (0, 0);
    for &count in counts {
        rank = 2 * rank + bits.next()?;
        if rank < count {
            return Some(alphabet[(shorter + rank) as usize]);
        }
        rank -= count;
        shorter += count;
    }
    None
}

fn decode(stream: &[u8], counts: &[u32], alphabet: &[u8], text: &mut [u8]) {
    let mut bits = Bits { bytes: stream.iter(), held: 0, count: 0 };
    for symbol in text {
        *symbol = next_symbol(&mut bits, counts, alphabet).unwrap_or(b'?');
    }
}

#[kernel(block = 128)]
fn huffman(streams: &[u8], bytes: usize, counts: &[u32], alphabet: &[u8], texts: DisjointRows<u8>) {
    for (i, text) in texts.rows() {
        decode(&streams[i * bytes..][..bytes], counts, alphabet, text);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    // The code is complete, so any bits are a valid stream. A few streams end too early.
    let (n, bytes) = (trial.size(1 << 18), 76);
    let counts = trial.upload(vec![0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 16])?;
    let alphabet =
        trial.upload(Vec::from_iter((b'@'..).take(counts.iter().sum::<u32>() as usize)))?;
    let streams = trial.random(n * bytes, |rng| rng.u8(..))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n * SYMBOLS, 0),
        ours: &|device, grid, texts| {
            let (streams, counts, alphabet) = (&streams.buffer, &counts.buffer, &alphabet.buffer);
            huffman::launch(
                device,
                grid,
                streams,
                bytes,
                counts,
                alphabet,
                texts.rows_mut(SYMBOLS)?,
            )
        },
        twin: &[&streams, &bytes, &counts, &counts.len(), &alphabet, &SYMBOLS, &n],
        expected: &|i| {
            let mut text = [0; SYMBOLS];
            decode(&streams[i / SYMBOLS * bytes..][..bytes], &counts, &alphabet, &mut text);
            text[i % SYMBOLS]
        },
        agreement: EXACT,
    })
}
