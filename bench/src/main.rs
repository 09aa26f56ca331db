//! Times Kernite's kernels beside their CUDA C++ twins, after checking the results of both.
//!
//! Arguments choose groups by name. Without `nvcc`, or without an NVIDIA GPU, it times Kernite alone.

mod accuracy;
mod ceed;
mod maths;
mod suite;
mod timing;
mod twin;

use anyhow::{Result, ensure};
use kernite::prelude::*;

use self::timing::Bench;

type Group = (&'static str, fn(&Bench) -> Result<()>);

const GROUPS: [Group; 4] = [
    ("suite", suite::run),
    ("ceed", ceed::run),
    ("maths", maths::run),
    ("accuracy", accuracy::run),
];

fn main() -> Result<()> {
    let chosen: Vec<_> = std::env::args().skip(1).map(|name| name.trim().to_lowercase()).collect();
    let known = GROUPS.map(|(name, _)| name);
    for name in &chosen {
        ensure!(known.contains(&&**name), "unknown group `{name}`; there are {}", known.join(", "));
    }
    let bench = Bench::start(Device::best()?)?;
    for (name, run) in GROUPS {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            run(&bench)?;
        }
    }
    Ok(())
}
