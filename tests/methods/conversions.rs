//! Parsing numbers, and formatting values into an array.

use std::fmt::Write;
use std::num::{NonZero, ParseIntError};

use kernite_tests::samples::{integers, special_f32, special_f64};

use crate::inputs::{integer, random};
use crate::text::Text;
use crate::trace::traced_as;

traced_as!([] ParseIntError: |error| *error.kind() as u8;);

fn numbers() -> Vec<u128> {
    let edges = [8, 16, 32, 64, 128].into_iter().flat_map(integers);
    edges.chain(random(48, |rng| integer(rng, 128))).collect()
}

fn floats() -> Vec<f64> {
    let others = random(24, |rng| match rng.u8(..3) {
        0 => f64::from_bits(rng.u64(..)),
        1 => f32::from_bits(rng.u32(..)).into(),
        _ => f64::from(rng.i32(-99_999..99_999)) / 1000.0,
    });
    special_f32().into_iter().map(f64::from).step_by(3).chain(special_f64()).chain(others).collect()
}

#[test]
fn parsing_integers() {
    let written =
        numbers().into_iter().flat_map(|n| [format!("{n}"), format!("-{n}"), format!("{n:x}")]);
    let odd = ["", "+", "-", "+7", "-0", "007", " 1", "1_0", "Zz", "1e3", "٣"].map(String::from);
    let radixes = [16, 2, 36, 10, 16, 7, 37].into_iter().cycle();
    table! { |(ref mut text, radix) = (Text, u32)| let s = text.as_mut_str(); [
        s.parse::<u8>(), s.parse::<u16>(), s.parse::<u32>(), s.parse::<u64>(), s.parse::<u128>(),
        s.parse::<i8>(), s.parse::<i16>(), s.parse::<i32>(), s.parse::<i64>(), s.parse::<i128>(),
        s.parse::<usize>(), s.parse::<NonZero<i32>>(),
        u8::from_str_radix(s, radix), i16::from_str_radix(s, radix), u32::from_str_radix(s, 16),
        i64::from_str_radix(s, radix), u128::from_str_radix(s, radix),
    ]}
    .conforms_in_a_buffer(&Vec::from_iter(written.chain(odd).map(Text::new).zip(radixes)));
}

#[test]
fn parsing_floats() {
    let written = floats().into_iter().flat_map(|x| [format!("{x:e}"), format!("{x:.30e}")]);
    // Only the last digit of the long ones breaks a tie, which takes the slow path.
    let ties = ["9007199254740993", "9007199254740993.00000000000001", "16777217.0000000000000001"];
    let odd = ["", ".", "-.5", "5.", "1e", "1e400", "1e-400", "+Infinity", "nan", "0x1", "2.5E+3"];
    let texts = written.map(Text::new).chain(ties.iter().chain(&odd).map(Text::new));
    table! { |mut text = Text| let s = text.as_mut_str(); [
        s.parse::<f32>().ok(), s.parse::<f64>().ok(),
    ]}
    .conforms(&Vec::from_iter(texts));
}

#[test]
fn formatting_integers_and_text() {
    let inputs = numbers().into_iter().zip((0..45).cycle()).map(|(n, w)| (Text::new(""), n, w));
    table! { |(ref mut out, n, width) = (Text, u128, usize)| [
        write!(out, "{}", n as u8), write!(out, "{}", n as u16), write!(out, "{}", n as u32),
        write!(out, "{}", n as u64), write!(out, "{}", n as usize), write!(out, "{n}"),
        write!(out, "{}", n as i8), write!(out, "{}", n as i16), write!(out, "{}", n as i32),
        write!(out, "{}", n as i64), write!(out, "{}", n as i128),
        write!(out, "{:+0width$}", n as i32), write!(out, "{:é^width$}", n as i64),
        write!(out, "{:#x}", n as i16), write!(out, "{n:X}"), write!(out, "{:o}", n as u64),
        write!(out, "{:#010b}", n as i8), write!(out, "{n:width$b}{n:b}"),
        write!(out, "{:.2e}", n as i64), write!(out, "{:>6.width$}|{}", "größe", n > 9),
        write!(out, "{:?}", (char::from_u32(n as u32), [n as u8; 2])),
    ]}
    .conforms(&Vec::from_iter(inputs));
}

#[test]
fn formatting_floats() {
    let inputs = floats().into_iter().zip((0..25).cycle()).map(|(x, n)| (Text::new(""), x, n));
    table! { |(ref mut out, x, digits) = (Text, f64, usize)| [
        write!(out, "{}", x as f32), write!(out, "{x}"), write!(out, "{x:+9.digits$}"),
        write!(out, "{x:e}"), write!(out, "{x:.digits$E}"), write!(out, "{x:?}"),
    ]}
    .conforms(&Vec::from_iter(inputs));
}
