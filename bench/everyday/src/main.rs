//! Times everyday kernels beside their CUDA C++ twins, after checking both against the host.
//!
//! The kernels come in rounds. Each was written in plain, safe Rust without a look at the code that
//! Kernite makes of it, so a new round shows what a user can expect. Do not tune them.
//!
//! A kernel's file has its inputs and its check. The `.cu` file beside it has the twin, with the same
//! algorithm, layout and launch shape.

mod agreement;
mod input;
#[cfg(feature = "round0")]
mod round0;
#[cfg(feature = "round1")]
mod round1;
#[cfg(feature = "round10")]
mod round10;
#[cfg(feature = "round11")]
mod round11;
#[cfg(feature = "round12")]
mod round12;
#[cfg(feature = "round13")]
mod round13;
#[cfg(feature = "round14")]
mod round14;
#[cfg(feature = "round15")]
mod round15;
#[cfg(feature = "round16")]
mod round16;
#[cfg(feature = "round17")]
mod round17;
#[cfg(feature = "round18")]
mod round18;
#[cfg(feature = "round19")]
mod round19;
#[cfg(feature = "round2")]
mod round2;
#[cfg(feature = "round3")]
mod round3;
#[cfg(feature = "round4")]
mod round4;
#[cfg(feature = "round5")]
mod round5;
#[cfg(feature = "round6")]
mod round6;
#[cfg(feature = "round7")]
mod round7;
#[cfg(feature = "round8")]
mod round8;
#[cfg(feature = "round9")]
mod round9;
mod table;
mod trial;

/// What the file of each kernel needs.
mod prelude {
    pub use fastrand::Rng;
    pub use kernite::prelude::*;

    pub use crate::agreement::{EXACT, Value, within};
    pub use crate::input::Uniform;
    pub use crate::trial::{Job, Outcome, Shape, Trial};
}

use anyhow::{Result, ensure};
use clap::Parser;
use kernite::Device;
use kernite_bench_harness::harness::{Bench, Repeats};
use rayon::prelude::*;

use self::trial::{Kernel, Trial};

const ROUNDS: &[(usize, &[Kernel])] = &[
    #[cfg(feature = "round0")]
    (0, round0::KERNELS),
    #[cfg(feature = "round1")]
    (1, round1::KERNELS),
    #[cfg(feature = "round2")]
    (2, round2::KERNELS),
    #[cfg(feature = "round3")]
    (3, round3::KERNELS),
    #[cfg(feature = "round4")]
    (4, round4::KERNELS),
    #[cfg(feature = "round5")]
    (5, round5::KERNELS),
    #[cfg(feature = "round6")]
    (6, round6::KERNELS),
    #[cfg(feature = "round7")]
    (7, round7::KERNELS),
    #[cfg(feature = "round8")]
    (8, round8::KERNELS),
    #[cfg(feature = "round9")]
    (9, round9::KERNELS),
    #[cfg(feature = "round10")]
    (10, round10::KERNELS),
    #[cfg(feature = "round11")]
    (11, round11::KERNELS),
    #[cfg(feature = "round12")]
    (12, round12::KERNELS),
    #[cfg(feature = "round13")]
    (13, round13::KERNELS),
    #[cfg(feature = "round14")]
    (14, round14::KERNELS),
    #[cfg(feature = "round15")]
    (15, round15::KERNELS),
    #[cfg(feature = "round16")]
    (16, round16::KERNELS),
    #[cfg(feature = "round17")]
    (17, round17::KERNELS),
    #[cfg(feature = "round18")]
    (18, round18::KERNELS),
    #[cfg(feature = "round19")]
    (19, round19::KERNELS),
];

/// Times everyday kernels beside their CUDA C++ twins.
#[derive(Parser)]
struct Options {
    /// The rounds to run, such as `1 2`. The default is all that were built.
    rounds: Vec<usize>,
    /// Runs only these kernels, such as `bvh,kmeans`.
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Launches the kernel, its general entry point and its twin once each, and times nothing.
    #[arg(long)]
    once: bool,
    /// Uses the CPU device's small sizes on any device.
    #[arg(long)]
    small: bool,
}

fn main() -> Result<()> {
    let Options { rounds, only, once, small } = Options::parse();
    let chosen = choose(&rounds, &only)?;
    let mut bench = Bench::start(Device::best()?, only)?;
    bench.is_small |= small;
    if !bench.is_small {
        bench.repeats = Repeats { warm_ups: 1, samples: 7, batch: 5 };
    }
    let twins: Vec<_> =
        chosen.par_iter().map(|(_, kernel)| bench.twins(&kernel.twin_source())).collect();

    let (mut rows, mut failed) = (Vec::new(), Vec::new());
    for (&(round, kernel), twin) in chosen.iter().zip(twins) {
        match twin.and_then(|twin| Trial::run(&bench, kernel, twin, once)) {
            Ok(Some(row)) => rows.push((round, row)),
            Ok(None) => println!("{} is right", kernel.name),
            Err(error) => {
                eprintln!("{} failed: {error:#}", kernel.name);
                failed.push(kernel.name);
            }
        }
    }
    if !rows.is_empty() {
        print!("On {}:\n\n{}", bench.device.info().name(), table::of_rounds(&rows));
    }
    ensure!(failed.is_empty(), "these kernels failed: {}", failed.join(", "));
    Ok(())
}

/// The kernels to run, each with its round. An empty list allows all.
fn choose(rounds: &[usize], names: &[String]) -> Result<Vec<(usize, &'static Kernel)>> {
    for round in rounds {
        ensure!(ROUNDS.iter().any(|(it, _)| it == round), "this build has no round {round}");
    }
    let all = ROUNDS.iter().flat_map(|&(round, kernels)| kernels.iter().map(move |it| (round, it)));
    let chosen: Vec<_> = all
        .filter(|(round, _)| rounds.is_empty() || rounds.contains(round))
        .filter(|(_, kernel)| names.is_empty() || names.iter().any(|name| name == kernel.name))
        .collect();
    for name in names {
        ensure!(chosen.iter().any(|(_, it)| it.name == name), "these rounds have no `{name}`");
    }
    Ok(chosen)
}
