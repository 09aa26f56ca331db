//! `kernite-runtime-bench [launch] [copies] [stress]` runs those parts, or all, on the best device.
//!
//! The first two compare with NVIDIA's driver, and `launch` needs NVRTC.

mod copies;
mod launch;
mod stress;

use anyhow::{Context, Result};
use kernite::Device;

type Part = fn(&Device) -> Result<()>;

const PARTS: [(&str, Part); 3] =
    [("launch", launch::run), ("copies", copies::run), ("stress", stress::run)];

fn main() -> Result<()> {
    let named = std::env::args().skip(1).map(|name| {
        let part = PARTS.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
        part.with_context(|| format!("unknown part `{name}`; there are launch, copies and stress"))
    });
    let named = named.collect::<Result<Vec<_>>>()?;
    let device = Device::best()?;
    println!("{device}");
    for (name, run) in if named.is_empty() { &PARTS } else { &named[..] } {
        println!("\n{name}");
        run(&device)?;
    }
    Ok(())
}

/// Something to measure, which returns its seconds.
type Contender<'a> = (&'a str, &'a mut dyn FnMut() -> Result<f64>);

/// Each contender's median over `rounds`. They take turns, so that drift touches all alike.
fn medians(rounds: usize, contenders: &mut [Contender<'_>]) -> Result<Vec<f64>> {
    let mut times = vec![Vec::new(); contenders.len()];
    for round in 0..rounds {
        for turn in 0..contenders.len() {
            let index = (round + turn) % contenders.len();
            times[index].push(contenders[index].1()?);
        }
    }
    Ok(times
        .iter_mut()
        .map(|times| *times.select_nth_unstable_by(rounds / 2, f64::total_cmp).1)
        .collect())
}
