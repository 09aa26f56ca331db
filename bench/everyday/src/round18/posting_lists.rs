//! The best few documents that hold all the words of each query, by galloping through the sorted
//! lists of an inverted index.

use crate::prelude::*;

const MOST_WORDS: usize = 4;
const HITS: usize = 4;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Posting {
    document: u32,
    /// What the word adds to the document's score.
    impact: u32,
}

/// Its rarest word comes first.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Query {
    len: u32,
    words: [u32; MOST_WORDS],
}

/// The postings from `document` on. It is seldom far, so the search widens from the front.
fn seek(list: &[Posting], document: u32) -> &[Posting] {
    let mut reach = 1;
    while list.get(reach).is_some_and(|it| it.document < document) {
        reach *= 2;
    }
    let (low, high) = (reach / 2, reach.min(list.len()));
    &list[low + list[low..high].partition_point(|it| it.document < document)..]
}

/// A hit is a score and a document. Of two that tie, the earlier document wins.
fn search(query: &Query, postings: &[Posting], starts: &[u32]) -> [[u32; 2]; HITS] {
    let mut lists: [&[Posting]; MOST_WORDS] = Default::default();
    for (list, &word) in lists.iter_mut().zip(&query.words[..query.len as usize]) {
        *list = &postings[starts[word as usize] as usize..starts[word as usize + 1] as usize];
    }
    let mut best = [[0; 2]; HITS];
    let Some((rarest, others)) = lists[..query.len as usize].split_first_mut() else {
        return best;
    };
    'candidates: for &Posting { document, impact } in *rarest {
        let mut score = impact;
        for list in others.iter_mut() {
            *list = seek(list, document);
            match list.first() {
                None => break 'candidates,
                Some(found) if found.document == document => score += found.impact,
                Some(_) => continue 'candidates,
            }
        }
        if let Some(rank) = best.iter().position(|&[held, _]| score > held) {
            best.copy_within(rank..HITS - 1, rank + 1);
            best[rank] = [score, document];
        }
    }
    best
}

#[kernel(block = 128)]
fn posting_lists(
    queries: &[Query],
    postings: &[Posting],
    starts: &[u32],
    hits: Disjoint<[[u32; 2]; HITS]>,
) {
    for (i, hits) in hits {
        *hits = search(&queries[i], postings, starts);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, documents, common, words) = (trial.size(1 << 17), 1 << 13, 512, 8192);
    let lists = trial.draw(words as usize, |rng, word| {
        let widest_gap = if word < common as usize { rng.u32(2..24) } else { rng.u32(200..1200) };
        let (mut list, mut document) = (Vec::new(), rng.u32(..widest_gap));
        while document < documents {
            list.push(Posting { document, impact: rng.u32(1..256) });
            document += rng.u32(1..=widest_gap);
        }
        list
    });
    let (postings, starts) = trial.upload_lists(&lists)?;
    let queries = trial.random(n, |rng| Query {
        len: rng.u32(2..=MOST_WORDS as u32),
        words: std::array::from_fn(|k| rng.u32(if k == 0 { common..words } else { 0..common })),
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [[u32::MAX; 2]; HITS]),
        ours: &|device, grid, to| {
            let (queries, postings) = (&queries.buffer, &postings.buffer);
            posting_lists::launch(device, grid, queries, postings, &starts.buffer, to)
        },
        twin: &[&queries, &postings, &starts, &n],
        expected: &|i| search(&queries[i], &postings, &starts),
        agreement: EXACT,
    })
}
