//! Prints the kernels of the given seeds, as a file for `KERNITE_RANDOM_FILE`: `write SEED…`.

use kernite_random_generator::{Program, source_file};

fn main() {
    let seeds = std::env::args().skip(1).map(|seed| seed.parse().expect("a seed is a number"));
    print!("{}", source_file(seeds.map(|seed| (format!("seed_{seed}"), Program::new(seed)))));
}
