//! The sum of the decimal numbers in each line of a CSV file. A field that is no number is skipped.

use std::io::Write;

use crate::prelude::*;

fn parse(field: &[u8]) -> Option<f32> {
    let (sign, digits) = match field {
        [] => return None,
        [b'-', rest @ ..] => (-1.0, rest),
        _ => (1.0, field),
    };
    let (mut mantissa, mut divisor) = (0, None);
    for &byte in digits {
        match byte {
            b'0'..=b'9' => {
                mantissa = mantissa * 10 + u32::from(byte - b'0');
                divisor = divisor.map(|it| it * 10.0);
            }
            b'.' if divisor.is_none() => divisor = Some(1.0),
            _ => return None,
        }
    }
    Some(sign * mantissa as f32 / divisor.unwrap_or(1.0))
}

#[kernel(block = 128)]
fn csv_sum(text: &[u8], starts: &[u32], sums: Disjoint<f32>) {
    for (i, sum) in sums {
        let line = &text[starts[i] as usize..starts[i + 1] as usize];
        *sum = line.split(|&byte| byte == b',').filter_map(parse).sum();
    }
}

fn random_line(rng: &mut Rng) -> Vec<u8> {
    let mut line = Vec::with_capacity(128);
    for _ in 0..rng.usize(8..20) {
        match rng.u8(..10) {
            0 => write!(line, "n/a,"),
            1 => write!(line, ","),
            2..5 => write!(line, "{},", rng.i32(-99..999)),
            _ => write!(line, "{}.{},", rng.i32(-99..999), rng.u32(..2000)),
        }
        .expect("a vector takes any text");
    }
    line.pop();
    line
}

pub fn run(trial: &Trial) -> Outcome {
    let lines = trial.draw(trial.size(1 << 20), |rng, _| random_line(rng));
    let (text, starts) = trial.upload_lists(&lines)?;
    trial.compare(Job {
        shape: Shape::cover(lines.len(), 128),
        output: (lines.len(), f32::NAN),
        ours: &|device, grid, to| csv_sum::launch(device, grid, &text.buffer, &starts.buffer, to),
        twin: &[&text, &starts, &lines.len()],
        expected: &|i| {
            String::from_utf8_lossy(&lines[i]).split(',').flat_map(str::parse::<f32>).sum()
        },
        agreement: within(1e-4),
    })
}
