//! `core`'s methods on slices and `str`.

use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use kernite_tests::conforms;
use kernite_tests::samples::arrays;

#[test]
fn sort_unstable() {
    // Short slices are sorted by insertion, and long ones by a recursive quicksort.
    conforms(arrays::<70>(70, 1000).into_iter().zip(0..), |(mut values, len): (_, usize)| {
        values[..len].sort_unstable();
        values
    });
}

#[test]
fn sort_floats_by_a_comparison() {
    conforms(arrays::<9>(20, 1000), |values| {
        let mut floats = values.map(|value| value as f32 - 500.0);
        floats.sort_unstable_by(|a, b| b.total_cmp(a));
        floats
    });
}

#[test]
fn searches() {
    conforms(arrays::<12>(100, 16), |values| {
        let (wanted, bytes) = (values[0], values.map(|value| value as u8));
        let sorted: [u32; 12] = std::array::from_fn(|i| i as u32 * 2 + values[1] % 2);
        let found = (sorted.binary_search(&wanted), sorted.partition_point(|&n| n < wanted));
        let rest = 1 + wanted as usize % 11;
        (
            found,
            values[rest..].contains(&wanted),
            bytes[rest..].contains(&7),
            values[rest..].is_sorted(),
        )
    });
}

#[test]
fn comparisons() {
    conforms(arrays::<10>(200, 2).into_iter().zip((0..=5).cycle()), |(values, len): (_, usize)| {
        let (bytes, floats) = (values.map(|n| n as u8 * 200), values.map(|n| n as f32));
        let (left, right) = (..len, 5..5 + len);
        let equal = [values[left] == values[right.clone()], floats[left] == floats[right.clone()]];
        let order = (bytes[left].cmp(&bytes[right]), values[left].cmp(&values[5..]));
        (equal, order, bytes.ends_with(&bytes[left]), values[..5] == [0, 1, 0, 1, 0])
    });
}

#[test]
fn copies_and_moves() {
    conforms(arrays::<16>(100, 8), |mut values| {
        let [from, to, len] = [values[0], values[1], values[2]].map(|n| n as usize);
        let mut bytes = [9_u8; 21];
        bytes[to..to + len].copy_from_slice(&values.map(|n| n as u8)[from..from + len]);
        bytes.copy_within(from..from + len, to + 1);
        bytes[len..len + from].fill(to as u8);
        values.copy_within(from..from + len, to);
        values[from..].rotate_left(len);
        values[..to].reverse();
        let (head, tail) = values.split_at_mut(8);
        head[..len].swap_with_slice(&mut tail[..len]);
        (bytes, values)
    });
}

#[test]
fn parts() {
    conforms(arrays::<11>(100, 6), |values| {
        let size = values[0] as usize + 1;
        let chunks = values.chunks(size).map(|chunk| chunk.iter().sum::<u32>()).max();
        let windows = values.windows(size).filter(|window| window.first() < window.last()).count();
        let runs = values.split(|&n| n == 0).map(<[_]>::len).max();
        let ends = match &values[size..] {
            [first, .., last] if first == last => None,
            [first, middle @ .., _] => Some((*first, middle.len())),
            _ => unreachable!(),
        };
        (chunks, windows, runs, ends, values.chunks_exact(size).remainder().len())
    });
}

const TEXTS: [&str; 7] =
    ["", "42", " -17 ", "größe=3,5", "needle in a haystack", "2.5e3", "🦀 Crab"];

#[test]
fn text() {
    conforms((0..TEXTS.len()).flat_map(|i| [(i, i), (i, 1)]), |(i, j)| {
        let (text, other) = (TEXTS[i], TEXTS[j]);
        let last = text.chars().next_back().map(|last| last.to_ascii_uppercase());
        let letters = text.chars().filter(|letter| letter.is_alphabetic()).count();
        let found =
            (text.find('='), text.contains("hay"), text.rfind(other), text.starts_with("gr"));
        let words = text.split_whitespace().map(str::len).max();
        let named = match text {
            "42" => 1,
            "" => 2,
            _ => 3,
        };
        (text.len(), last, letters, found, words, named, text.cmp(other), text.get(..3).is_some())
    });
}

#[test]
fn parsing() {
    conforms(0..TEXTS.len(), |i| {
        let (text, bytes) = (TEXTS[i].trim(), TEXTS[i].as_bytes());
        let is_utf8 = str::from_utf8(&bytes[..bytes.len().min(3)]).is_ok();
        (text.parse::<i32>().ok(), text.parse::<f32>().ok(), is_utf8)
    });
}

#[test]
fn formatting_into_an_array() {
    struct Cursor<'a>(&'a mut [u8]);
    impl Write for Cursor<'_> {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            let room = self.0.split_off_mut(..text.len()).ok_or(std::fmt::Error)?;
            room.copy_from_slice(text.as_bytes());
            Ok(())
        }
    }

    conforms([0, -5, 123_456, i32::MIN], |n| {
        let mut bytes = [0; 20];
        let fits = write!(Cursor(&mut bytes), "{n:>6}|{n:#x}").is_ok();
        (bytes, fits)
    });
}

#[test]
fn hashing() {
    conforms(0..TEXTS.len(), |i| {
        BuildHasherDefault::<DefaultHasher>::new().hash_one((TEXTS[i], i))
    });
}
