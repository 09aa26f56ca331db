//! Splits words into a language model's tokens, by merging the pair of the lowest rank each time.

use crate::prelude::*;

const LONGEST: usize = 16;
const NO_TOKEN: u16 = u16::MAX;

/// A token's number is also the rank of the merge that makes it.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Merge {
    pair: [u16; 2],
    token: u16,
}

/// The place that holds the pair, or else a free one. The table's length is a power of two.
fn find(merges: &[Merge], pair: [u16; 2]) -> usize {
    let key = (u32::from(pair[0]) << 16) | u32::from(pair[1]);
    let mask = merges.len() - 1;
    let mut place = (key.wrapping_mul(0x9e37_79b1) >> 16) as usize & mask;
    while merges[place].token != NO_TOKEN && merges[place].pair != pair {
        place = (place + 1) & mask;
    }
    place
}

fn best_merge(merges: &[Merge], tokens: &[u16]) -> Option<(usize, u16)> {
    let merged = tokens.windows(2).map(|pair| merges[find(merges, [pair[0], pair[1]])].token);
    merged.enumerate().filter(|&(_, token)| token != NO_TOKEN).min_by_key(|&(_, token)| token)
}

fn encode(merges: &[Merge], word: &[u8]) -> [u16; LONGEST] {
    let (mut tokens, mut len) = ([NO_TOKEN; LONGEST], word.len());
    for (token, &byte) in tokens.iter_mut().zip(word) {
        *token = byte.into();
    }
    while let Some((place, token)) = best_merge(merges, &tokens[..len]) {
        tokens[place] = token;
        tokens.copy_within(place + 2..len, place + 1);
        len -= 1;
        tokens[len] = NO_TOKEN;
    }
    tokens
}

#[kernel(block = 128)]
fn byte_pairs(merges: &[Merge], text: &[u8], starts: &[u32], encoded: Disjoint<[u32; LONGEST]>) {
    for (i, tokens) in encoded {
        let word = &text[starts[i] as usize..starts[i + 1] as usize];
        *tokens = encode(merges, word).map(u32::from);
    }
}

fn random_word(rng: &mut Rng) -> Vec<u8> {
    let len = rng.usize(1..=LONGEST / 2) + rng.usize(..=LONGEST / 2);
    (0..len).map(|_| b'a' + (26.0 * rng.f32().powi(3)) as u8).collect()
}

/// Pairs that are taken from encoded words make the common ones merge first, as training does.
fn vocabulary(rng: &mut Rng) -> Vec<Merge> {
    let mut merges = vec![Merge { pair: [0; 2], token: NO_TOKEN }; 1 << 14];
    let mut token = 256;
    while token < 6000 {
        let [first, second, ..] = encode(&merges, &random_word(rng));
        if second != NO_TOKEN {
            let place = find(&merges, [first, second]);
            merges[place] = Merge { pair: [first, second], token };
            token += 1;
        }
    }
    merges
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 20);
    let merges = trial.upload(vocabulary(&mut trial.rng()))?;
    let words = trial.draw(n, |rng, _| random_word(rng));
    let (text, starts) = trial.upload_lists(&words)?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [u32::MAX; LONGEST]),
        ours: &|device, grid, to| {
            byte_pairs::launch(device, grid, &merges.buffer, &text.buffer, &starts.buffer, to)
        },
        twin: &[&merges, &merges.len(), &text, &starts, &n],
        expected: &|i| encode(&merges, &words[i]).map(u32::from),
        agreement: EXACT,
    })
}
