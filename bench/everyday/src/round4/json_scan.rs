//! Counts the values and the depth of JSON records with a state machine, and finds broken ones.

use crate::prelude::*;

#[derive(Clone, Copy, Debug, Default, DeviceCopy, PartialEq)]
#[repr(C)]
struct Summary {
    strings: u32,
    numbers: u32,
    deepest: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Between,
    Number,
    Text,
    Escape,
}

fn scan(record: &[u8]) -> Option<Summary> {
    let (mut summary, mut state) = (Summary::default(), State::Between);
    // A bit for each open bracket, which is set for an object's.
    let (mut open, mut depth) = (0_u32, 0);
    for &byte in record {
        state = match (state, byte) {
            (State::Text, b'"') => State::Between,
            (State::Text, b'\\') => State::Escape,
            (State::Text | State::Escape, _) => State::Text,
            (State::Number, b'0'..=b'9' | b'.' | b'e') => State::Number,
            (_, b'0'..=b'9' | b'-') => {
                summary.numbers += 1;
                State::Number
            }
            (_, b'"') => {
                summary.strings += 1;
                State::Text
            }
            (_, b'{' | b'[') => {
                (open, depth) = (open << 1 | u32::from(byte == b'{'), depth + 1);
                summary.deepest = summary.deepest.max(depth);
                State::Between
            }
            (_, b'}' | b']') if depth > 0 && (open & 1 == 1) == (byte == b'}') => {
                (open, depth) = (open >> 1, depth - 1);
                State::Between
            }
            (_, b',' | b':' | b' ' | b'a'..=b'z') => State::Between,
            _ => return None,
        };
    }
    (depth == 0 && state == State::Between).then_some(summary)
}

#[kernel(block = 128)]
fn json_scan(text: &[u8], starts: &[u32], summaries: Disjoint<Summary>) {
    for (i, summary) in summaries {
        *summary = scan(&text[starts[i] as usize..starts[i + 1] as usize]).unwrap_or_default();
    }
}

fn write_value(text: &mut Vec<u8>, depth: u8, rng: &mut Rng) {
    const LEAVES: [&str; 6] = ["null", "-12.5e3", "40961", "7", r#""a \"b\" [c]""#, r#""Lisbon""#];
    if rng.u8(..4) < depth {
        return text.extend(LEAVES[rng.usize(..LEAVES.len())].bytes());
    }
    let (open, key, close) = if rng.bool() { (b'{', r#""id": "#, b'}') } else { (b'[', "", b']') };
    text.push(open);
    for item in 0..rng.u8(2..4) {
        text.extend(if item > 0 { ", " } else { "" }.bytes().chain(key.bytes()));
        write_value(text, depth + 1, rng);
    }
    text.push(close);
}

impl Value for Summary {}

pub fn run(trial: &Trial) -> Outcome {
    let records = trial.draw(trial.size(1 << 18), |rng, _| {
        let mut record = Vec::new();
        write_value(&mut record, 0, rng);
        if rng.u8(..20) == 0 {
            record.insert(rng.usize(..record.len()), b']');
        }
        record
    });
    let (text, starts) = trial.upload_lists(&records)?;
    trial.compare(Job {
        shape: Shape::cover(records.len(), 128),
        output: (records.len(), Summary { strings: u32::MAX, numbers: 0, deepest: 0 }),
        ours: &|device, grid, to| json_scan::launch(device, grid, &text.buffer, &starts.buffer, to),
        twin: &[&text, &starts, &records.len()],
        expected: &|i| scan(&records[i]).unwrap_or_default(),
        agreement: EXACT,
    })
}
