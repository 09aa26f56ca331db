//! How often the words of a dictionary occur in each line, by Aho and Corasick's automaton.

use std::collections::{BTreeMap, HashSet, VecDeque};

use crate::prelude::*;

const ROOT: usize = 0;
const LONGEST: usize = 8;

/// Its edges are sorted by their letters.
#[derive(Clone, Copy, Default, DeviceCopy)]
#[repr(C)]
struct State {
    first_edge: u32,
    edges: u32,
    fallback: u32,
    matches: u32,
}

struct Automaton<'a> {
    states: &'a [State],
    letters: &'a [u8],
    targets: &'a [u32],
}

impl Automaton<'_> {
    fn next(&self, mut index: usize, letter: u8) -> usize {
        loop {
            let state = &self.states[index];
            let first = state.first_edge as usize;
            match self.letters[first..][..state.edges as usize].binary_search(&letter) {
                Ok(edge) => return self.targets[first + edge] as usize,
                Err(_) if index == ROOT => return ROOT,
                Err(_) => index = state.fallback as usize,
            }
        }
    }

    fn count(&self, line: &[u8]) -> u32 {
        let visited = line.iter().scan(ROOT, |index, letter| {
            *index = self.next(*index, letter.to_ascii_lowercase());
            Some(*index)
        });
        visited.map(|index| self.states[index].matches).sum()
    }
}

#[kernel(block = 128)]
fn aho_corasick(
    states: &[State],
    letters: &[u8],
    targets: &[u32],
    text: &[u8],
    starts: &[u32],
    counts: Disjoint<u32>,
) {
    let automaton = Automaton { states, letters, targets };
    for (line, count) in counts {
        *count = automaton.count(&text[starts[line] as usize..starts[line + 1] as usize]);
    }
}

fn build(words: &[Vec<u8>]) -> (Vec<State>, Vec<u8>, Vec<u32>) {
    let (mut trie, mut states) = (vec![BTreeMap::new()], vec![State::default()]);
    for word in words {
        let end = word.iter().fold(ROOT, |index, &letter| {
            let child = *trie[index].entry(letter).or_insert(states.len());
            if child == states.len() {
                trie.push(BTreeMap::new());
                states.push(State::default());
            }
            child
        });
        states[end].matches = 1;
    }
    let (mut letters, mut targets) = (Vec::new(), Vec::new());
    for (state, children) in states.iter_mut().zip(&trie) {
        (state.first_edge, state.edges) = (letters.len() as u32, children.len() as u32);
        letters.extend(children.keys());
        targets.extend(children.values().map(|&it| it as u32));
    }
    let mut queue = VecDeque::from_iter(trie[ROOT].values().copied());
    while let Some(parent) = queue.pop_front() {
        for (&letter, &child) in &trie[parent] {
            let automaton = Automaton { states: &states, letters: &letters, targets: &targets };
            let fallback = automaton.next(states[parent].fallback as usize, letter);
            states[child].fallback = fallback as u32;
            states[child].matches += states[fallback].matches;
            queue.push_back(child);
        }
    }
    (states, letters, targets)
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 18);
    let letter = |rng: &mut Rng| b'a' + rng.u8(..26).min(rng.u8(..26));
    let words: Vec<Vec<u8>> =
        trial.draw(20_000, |rng, _| (0..rng.usize(3..=LONGEST)).map(|_| letter(rng)).collect());
    let lines: Vec<Vec<u8>> = trial.draw(n, |rng, _| {
        let character = |_| match rng.u8(..16) {
            0 | 1 => b' ',
            2 => letter(rng).to_ascii_uppercase(),
            _ => letter(rng),
        };
        let mut line: Vec<u8> = (0..90).map(character).collect();
        line.truncate(rng.usize(30..90));
        line
    });
    let (text, starts) = trial.upload_lists(&lines)?;
    let (states, letters, targets) = build(&words);
    let (states, letters) = (trial.upload(states)?, trial.upload(letters)?);
    let targets = trial.upload(targets)?;
    let dictionary: HashSet<&[u8]> = words.iter().map(Vec::as_slice).collect();
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, u32::MAX),
        ours: &|device, grid, to| {
            let (states, letters, targets) = (&states.buffer, &letters.buffer, &targets.buffer);
            let (text, starts) = (&text.buffer, &starts.buffer);
            aho_corasick::launch(device, grid, states, letters, targets, text, starts, to)
        },
        twin: &[&states, &letters, &targets, &text, &starts, &n],
        expected: &|i| {
            let line = lines[i].to_ascii_lowercase();
            let pieces = (1..=LONGEST).flat_map(|len| line.windows(len));
            pieces.filter(|it| dictionary.contains(it)).count() as u32
        },
        agreement: EXACT,
    })
}
