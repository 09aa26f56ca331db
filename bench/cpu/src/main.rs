//! Prints the figures of `docs/cpu.md`: `cargo run --release -p kernite-bench-cpu`.

mod atomics;
mod barriers;
mod checker;
mod loops;

use std::time::{Duration, Instant};

use anyhow::Result;

fn main() -> Result<()> {
    println!("{}", kernite::Device::cpu());
    loops::compare()?;
    barriers::measure()?;
    checker::compare()?;
    atomics::compare()
}

/// Runs two operations in turn for two seconds, and returns the shortest run of each, in seconds.
///
/// Whatever else the machine does can only lengthen a run.
fn shortest_runs(operations: [&mut dyn FnMut() -> Result<()>; 2]) -> Result<[f64; 2]> {
    let (start, mut timed) = (Instant::now(), operations.map(|it| (it, f64::INFINITY)));
    while start.elapsed() < Duration::from_secs(2) {
        for (operation, shortest) in &mut timed {
            // The first finds the other side's data in the caches, and its threads still spinning.
            for _ in 0..3 {
                let before = Instant::now();
                operation()?;
                *shortest = shortest.min(before.elapsed().as_secs_f64());
            }
        }
    }
    Ok(timed.map(|(_, shortest)| shortest))
}
