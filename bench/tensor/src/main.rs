//! Checks and times the products of `examples/gemm` beside cuBLAS, and `examples/attention` beside PyTorch.
//!
//! `cargo run --release -p kernite-bench-tensor [products] [attention]`
//!
//! It needs an NVIDIA GPU, nvcc and cuBLAS, and for the attention `python3` with PyTorch.

mod attention;
mod cublas;
mod numbers;
mod products;

use std::time::Duration;

use anyhow::{Result, bail};
use kernite::Device;

/// The timed batches of each side, of which the median counts.
const SAMPLES: usize = 9;

fn main() -> Result<()> {
    let (device, mut groups) = (Device::cuda(0)?, Vec::from_iter(std::env::args().skip(1)));
    if groups.is_empty() {
        groups = vec!["products".into(), "attention".into()];
    }
    println!(
        "{device}\n\n| Kernel | Size | Kernite, µs | Rival, µs | Ratio | TFLOP/s |\n|{}",
        " --- |".repeat(6)
    );
    groups.iter().try_for_each(|group| match &*group.to_lowercase() {
        "products" => products::run(&device),
        "attention" => attention::run(&device),
        _ => bail!("there is no group `{group}`, only `products` and `attention`"),
    })
}

fn median_microseconds(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e6
}

/// Returns the ratio.
fn print_row(name: &str, size: &str, operations: usize, [ours, theirs]: [f64; 2]) -> f64 {
    let (ratio, teraflops) = (theirs / ours, operations as f64 / ours / 1e6);
    println!("| {name} | {size} | {ours:.1} | {theirs:.1} | {ratio:.2}× | {teraflops:.0} |");
    ratio
}
