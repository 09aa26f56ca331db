//! Decompression of LZ77 pages, with a thread for each page.
//!
//! A token's high half counts the literals that follow it. Unless they end the page, a distance
//! comes next, from which the low half and three more bytes are copied.

use crate::prelude::*;

const PAGE: usize = 256;
const SHORTEST_MATCH: usize = 3;

fn decode(mut packed: &[u8], page: &mut [u8]) {
    let mut at = 0;
    while let Some((&token, rest)) = packed.split_first() {
        let (literals, rest) = rest.split_at(usize::from(token >> 4));
        page[at..at + literals.len()].copy_from_slice(literals);
        at += literals.len();
        let Some((&distance, rest)) = rest.split_first() else { break };
        for _ in 0..usize::from(token & 15) + SHORTEST_MATCH {
            page[at] = page[at - usize::from(distance)];
            at += 1;
        }
        packed = rest;
    }
}

#[kernel(block = 128)]
fn lz_decode(packed: &[u8], starts: &[u32], pages: DisjointRows<u8>) {
    for (i, page) in pages.rows() {
        decode(&packed[starts[i] as usize..starts[i + 1] as usize], page);
    }
}

fn random_page(rng: &mut Rng) -> Vec<u8> {
    let (mut packed, mut at) = (Vec::new(), 0);
    while PAGE - at > 15 {
        let literals = rng.usize(usize::from(at == 0)..8);
        let copied = rng.usize(SHORTEST_MATCH..=(PAGE - at - literals).min(15 + SHORTEST_MATCH));
        packed.push((literals << 4 | (copied - SHORTEST_MATCH)) as u8);
        packed.extend((0..literals).map(|_| rng.u8(1..)));
        packed.push(rng.usize(1..=at + literals) as u8);
        at += literals + copied;
    }
    packed.push(((PAGE - at) << 4) as u8);
    packed.extend((at..PAGE).map(|_| rng.u8(1..)));
    packed
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 17);
    let pages = trial.draw(n, |rng, _| random_page(rng));
    let (packed, starts) = trial.upload_lists(&pages)?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n * PAGE, 0),
        ours: &|device, grid, to| {
            lz_decode::launch(device, grid, &packed.buffer, &starts.buffer, to.rows_mut(PAGE)?)
        },
        twin: &[&packed, &starts, &PAGE, &n],
        expected: &|i| {
            let mut page = [0; PAGE];
            decode(&pages[i / PAGE], &mut page);
            page[i % PAGE]
        },
        agreement: EXACT,
    })
}
