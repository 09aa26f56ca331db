//! The results as Markdown.

use kernite_bench_harness::report::{Row, geometric_mean};

/// Kernite's speed against nvcc, and that of the general entry point against the usual launch.
const RATIOS: [fn(&Row) -> Option<f64>; 2] = [Row::speed, |row| Some(row.ours / row.variant?)];

/// Each row comes with its round.
pub fn of_rounds(rows: &[(usize, Row)]) -> String {
    let mut table = String::from(
        "| Kernel | Kernite, ms | nvcc, ms | Speed against nvcc | General against proved |\n\
         | --- | --- | --- | --- | --- |\n",
    );
    let rounds: Vec<_> = rows.chunk_by(|a, b| a.0 == b.0).collect();
    for round in &rounds {
        for (_, row @ Row { name, ours, theirs, .. }) in *round {
            let theirs = theirs.map(|it| format!("{it:.3}")).unwrap_or_default();
            let [speed, general] = RATIOS.map(|ratio| times(ratio(row)));
            table += &format!("| {name} | {ours:.3} | {theirs} | {speed} | {general} |\n");
        }
        table += &summary(&format!("Round {}", round[0].0), round);
    }
    if rounds.len() > 1 {
        table += &summary("All", rows);
    }
    table
}

fn summary(title: &str, rows: &[(usize, Row)]) -> String {
    let columns = RATIOS.map(|ratio| Vec::from_iter(rows.iter().filter_map(|(_, row)| ratio(row))));
    let worst = columns.each_ref().map(|it| times(it.iter().copied().reduce(f64::min))).join(" | ");
    let mean = columns.map(|it| times(geometric_mean(it))).join(" | ");
    format!("| **{title}, geometric mean** | | | {mean} |\n| **{title}, worst** | | | {worst} |\n")
}

fn times(ratio: Option<f64>) -> String {
    ratio.map(|it| format!("{it:.2}×")).unwrap_or_default()
}
