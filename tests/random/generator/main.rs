//! Writes random kernels, each with a twin for the host and a test that compares them.
//!
//! `KERNITE_RANDOM_SEED` is the first kernel's seed, and `KERNITE_RANDOM_COUNT` their number.

mod expressions;
mod statements;
mod types;

use std::path::Path;
use std::{env, fs};

use fastrand::Rng;

use self::types::Type;

/// What is known while one kernel is written.
struct Writer {
    random: Rng,
    /// Each has the variables `<type>_0` and `<type>_1`, and the array `<type>s`.
    types: Vec<Type>,
    /// The counters of the loops around the next line.
    counters: Vec<String>,
    lines: Vec<String>,
}

fn main() {
    let first = setting("KERNITE_RANDOM_SEED", 0);
    let seeds = first..first + setting("KERNITE_RANDOM_COUNT", 16);
    let path = Path::new(&env::var_os("OUT_DIR").unwrap()).join("kernels.rs");
    fs::write(path, seeds.map(module).collect::<String>()).unwrap();
}

fn setting(name: &str, default: u64) -> u64 {
    println!("cargo::rerun-if-env-changed={name}");
    let parse = |value: String| value.parse().unwrap_or_else(|_| panic!("{name} is not a number"));
    env::var(name).map_or(default, parse)
}

fn module(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let threads = [33, 64, 96][random.usize(..3)];
    let block = if random.bool() { format!(", block = {threads}") } else { String::new() };
    let types = Type::choose(&mut random);
    let body = Writer { random, types, counters: Vec::new(), lines: Vec::new() }.body();
    let twin_body = body.replace("block::sync()", "barrier().await");
    let lines_apart = body.lines().count() + 3;
    format!(
        "mod seed_{seed} {{
use super::*;
const THREADS: usize = {threads};
#[kernel(exact{block})]
fn generated(rounds: u32, seeds: &[Seeds], table: &[u64], out: &[Slot<Results>]) {{
let (me, id, tile) = (thread::index().x, thread::global_index(), shared!([Slot<u64>; THREADS]));
{body}
}}
async fn twin(Thread {{ me, id, rounds, seeds, table, tile, out }}: Thread<'_>) {{
// The body again.
{twin_body}
}}
#[test]
fn agrees() {{
let launch: Launch = |grid, seeds, table, out| {{
generated::launch(seeds.device(), grid, ROUNDS, seeds, table, out)
}};
compare(THREADS, {lines_apart}, launch, |thread| Box::pin(twin(thread)));
}}
}}
"
    )
}
