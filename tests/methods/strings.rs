//! `str`, `char`, and bytes as text.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use fastrand::Rng;

use crate::inputs::random;
use crate::text::Text;
use crate::trace::each;

const LETTERS: [char; 16] =
    ['a', 'b', 'A', 'z', '7', ',', ' ', '\n', '\r', '\t', '"', 'ß', 'é', '\u{2003}', '語', '🦀'];

/// Up to `longest` letters. Few kinds make for repeats, and long ASCII is read a word at a time.
fn string(rng: &mut Rng, longest: usize) -> String {
    let kinds = [2, 11, 16, 16][rng.usize(..4)];
    (0..rng.usize(..=longest)).map(|_| LETTERS[rng.usize(..kinds)]).collect()
}

/// A text, a shorter one that is often a part of it, a letter and an index.
type Input = (Text, Text, char, usize);

fn inputs() -> Vec<Input> {
    random(128, |rng| {
        let longest = [4, 20, 50][rng.usize(..3)];
        let mut text = string(rng, longest);
        text.truncate(text.floor_char_boundary(100));
        let rest = text.chars().skip(rng.usize(..=text.len() / 2));
        let part = if rng.bool() { rest.take(rng.usize(..40)).collect() } else { string(rng, 3) };
        let index = rng.usize(..=text.len() + 1);
        (Text::new(text), Text::new(part), LETTERS[rng.usize(..LETTERS.len())], index)
    })
}

/// Tells which part of a string this is, without a loop.
fn ends(part: &str) -> (usize, Option<u8>) {
    (part.len(), part.bytes().next())
}

#[test]
fn reading_local_strings() {
    table! { |(ref mut text, ref mut other, c, i) = Input|
        let (s, t) = (text.as_mut_str(), &*other.as_mut_str());
    [
        s.is_char_boundary(i), s.floor_char_boundary(i), s.ceil_char_boundary(i),
        s.get(i..).map(ends), ends(&s[..i]), ends(s.split_at(i).1), s.split_at_checked(i).is_some(),
        each(s.chars()), each(s.char_indices().rev()), s.chars().count(), s.chars().nth(i),
        each(s.encode_utf16()), each(s.lines().map(ends)),
        each(s.split_whitespace().map(ends)), each(s.split_ascii_whitespace().rev().map(ends)),
        ends(s.trim()), ends(s.trim_start()), ends(s.trim_end()), ends(s.trim_ascii()),
        ends(s.trim_matches(c)), ends(s.trim_start_matches(['a', 'b'])),
        ends(s.trim_end_matches(char::is_alphabetic)),
        s.is_ascii(), s.eq_ignore_ascii_case(t), s.make_ascii_uppercase(), s.make_ascii_lowercase(),
        *s == *t, (*s).cmp(t), s.starts_with(t), s.ends_with(t), s.ends_with(c),
        s.strip_prefix(c).map(ends), s.strip_suffix(t).map(ends),
        match t { "" => 1, "a" => 2, "ab" | "ba" => 3, _ => 4 },
        ["a", "größe", "", "🦀 crab"][i % 4].chars().next_back(), t.parse::<char>().ok(),
        each(s.escape_default()), BuildHasherDefault::<DefaultHasher>::new().hash_one((s, i)),
    ]}
    .conforms(&inputs());
}

#[test]
fn searching_strings_in_a_buffer() {
    table! { |(ref mut text, ref mut other, c, i) = Input|
        let (s, t) = (&*text.as_mut_str(), &*other.as_mut_str());
    [
        s.contains(c), s.find(c), s.rfind(c), s.find(char::is_uppercase), s.rfind([c, ',']),
        s.contains(t), s.contains("aba"), s.find(t), s.rfind(t), each(s.split(t).map(ends)),
        each(s.split(c).map(ends)), each(s.rsplit(c).map(ends)),
        each(s.split_inclusive(c).map(ends)),
        each(s.split_terminator(c).map(ends)), each(s.rsplit_terminator(',').map(ends)),
        each(s.splitn(i, ' ').map(ends)), each(s.rsplitn(i, 'a').map(ends)),
        s.split_once(c).map(|(a, b)| (ends(a), ends(b))), s.rsplit_once(c).map(|(a, _)| ends(a)),
        s.matches(c).count(), s.rmatches(char::is_numeric).next(),
        each(s.match_indices(t).map(|it| it.0)), each(s.rmatch_indices(c).map(|it| it.0)),
    ]}
    .conforms_in_a_buffer(&inputs());
}

#[test]
fn bytes_that_may_not_be_text() {
    let inputs = random(128, |rng| {
        let mut bytes = string(rng, 33).into_bytes();
        bytes.insert(rng.usize(..=bytes.len()), [b'a', 0x80, 0xc0, 0xed, 0xf4][rng.usize(..5)]);
        (Text::new(&bytes), rng.usize(..=bytes.len().min(8)))
    });
    table! { |(ref mut text, start) = (Text, usize)| let v = &mut text.bytes_mut()[start..]; [
        str::from_utf8(v).map(str::len).map_err(|error| (error.valid_up_to(), error.error_len())),
        each(v.utf8_chunks().map(|chunk| (chunk.valid().len(), chunk.invalid()))),
        v.is_ascii(), v.trim_ascii_start().len(), v.trim_ascii_end().len(), each(v.escape_ascii()),
        v.make_ascii_uppercase(), v.eq_ignore_ascii_case(b"AB"), v.fill(0), v.binary_search(&b'b'),
        v.first_chunk().copied().map(u32::from_le_bytes),
        v.last_chunk().copied().map(u64::from_be_bytes),
        v.first_chunk_mut().map(|to| *to = (start as u128).wrapping_neg().to_be_bytes()),
    ]}
    .conforms(&inputs);
}

#[test]
fn characters() {
    let edges = "\u{7ff}\u{800}\u{d7ff}\u{e000}\u{ffff}\u{10000}\u{10ffff}İǅΣﬃ\u{301}½\u{3000}𐐀";
    let others = random(200, |rng| rng.char(..='\u{24ff}'));
    let letters =
        ('\0'..='ÿ').chain(edges.chars()).chain(others).chain(random(50, |rng| rng.char(..)));
    table! { |(c, n) = (char, u32)| let byte = c as u8; [
        c.is_alphabetic(), c.is_alphanumeric(), c.is_numeric(), c.is_lowercase(), c.is_uppercase(),
        c.is_whitespace(), c.is_control(), each(c.to_lowercase()), each(c.to_uppercase()),
        c.is_digit(n), c.to_digit(n), c.to_digit(10), char::from_digit(c as u32 % 40, n),
        c.len_utf8(), c.len_utf16(), &*c.encode_utf8(&mut [0; 4]), &*c.encode_utf16(&mut [0; 2]),
        each(char::decode_utf16([c as u16 | 0xd000, (n << 11) as u16 | 0x400]).map(Result::ok)),
        each(c.escape_debug()), each(c.escape_default()), each(c.escape_unicode()),
        (c..=char::MAX).nth(n as usize), u8::try_from(c).ok(), char::from(byte),
        c.is_ascii(), c.to_ascii_uppercase(), c.to_ascii_lowercase(), c.eq_ignore_ascii_case(&'k'),
        c.is_ascii_alphabetic(), c.is_ascii_alphanumeric(),
        c.is_ascii_digit(), c.is_ascii_hexdigit(),
        c.is_ascii_uppercase(), c.is_ascii_lowercase(), c.is_ascii_punctuation(),
        c.is_ascii_graphic(), c.is_ascii_whitespace(), c.is_ascii_control(),
        byte.is_ascii(), byte.to_ascii_uppercase(), byte.to_ascii_lowercase(),
        byte.is_ascii_alphabetic(), byte.is_ascii_alphanumeric(), byte.is_ascii_digit(),
        byte.is_ascii_hexdigit(), byte.is_ascii_uppercase(), byte.is_ascii_lowercase(),
        byte.is_ascii_punctuation(), byte.is_ascii_graphic(), byte.is_ascii_whitespace(),
        byte.is_ascii_control(), byte.eq_ignore_ascii_case(&b'K'), each(byte.escape_ascii()),
    ]}
    .conforms(&Vec::from_iter(letters.zip((1..38).cycle())));
}
