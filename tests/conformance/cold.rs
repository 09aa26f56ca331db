//! Conversions to and from text stay calls and loops, and both entry points share what they call.

use std::fmt::Write;

use kernite::prelude::*;
use kernite_tests::{embedded_ptx, on_every_device};

/// Writes `x`, and reads it back.
#[inline(never)]
fn round_trip(x: f64) -> ([u8; 32], f64) {
    struct Text([u8; 32], usize);
    impl Write for Text {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0[self.1..][..text.len()].copy_from_slice(text.as_bytes());
            self.1 += text.len();
            Ok(())
        }
    }
    let mut text = Text([0; 32], 0);
    write!(text, "{x:e}").unwrap();
    (text.0, str::from_utf8(&text.0[..text.1]).unwrap().parse().unwrap())
}

#[kernel]
fn round_trips(numbers: &[f64], results: Disjoint<([u8; 32], f64)>) {
    for (i, result) in results {
        *result = round_trip(numbers[i]);
    }
}

#[test]
fn a_float_is_written_and_read_by_little_code() {
    let numbers = [0.1, -1.5e-7, f64::MAX, 5e-324, 9007199254740993.0, 1e23];
    on_every_device(|device| {
        let mut results = device.upload(&numbers.map(|_| ([0; 32], 0.0)))?;
        let grid = Grid::cover(numbers.len());
        round_trips::launch(device, grid, &device.upload(&numbers)?, &mut results)?;
        assert_eq!(results.to_vec()?, numbers.map(round_trip));
        Ok(())
    });
    // A part has all the functions of an image, or only its second entry point.
    for ptx in embedded_ptx("round_trips") {
        assert!(ptx.lines().count() < 12_000, "{} lines", ptx.lines().count());
        let copies = ptx.lines().filter(|it| it.starts_with(".func") && it.contains("_round_trip"));
        assert_eq!(copies.count(), usize::from(ptx.contains(".version")));
    }
}
