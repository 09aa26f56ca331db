//! Times the CEED library beside libCEED's recorded figures, and charts its speed by degree.

mod chart;
mod measure;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use kernite::prelude::*;
use kernite_ceed::Quadrature::{Gauss, GaussLobatto};
use kernite_ceed::tuning::{OneMorePoint, Pair, RunTime, SamePoints};

use self::measure::{Case, Times};

embed_kernels!();

/// Times the CEED library beside libCEED's recorded figures.
#[derive(Parser)]
struct Options {
    /// Where to write the chart of GDoF/s by degree, as SVG
    #[arg(long, default_value = "target/ceed.svg")]
    chart: PathBuf,
}

const OPERATIONS: [&str; 4] = ["interp", "grad", "BP1", "BP3"];

/// P, Q, the elements along an edge, and the milliseconds of each operation in libCEED `64e04913`
/// on an H100 80GB HBM3.
const LIBCEED: [(usize, usize, usize, [f64; 4]); 4] = [
    (3, 4, 104, [0.688, 1.086, 0.546, 1.438]),
    (5, 6, 62, [0.348, 0.841, 0.538, 2.012]),
    (7, 8, 44, [0.261, 0.676, 0.558, 1.531]),
    (8, 10, 39, [0.417, 1.073, 0.943, 2.969]),
];

type Compared = Pair<3, 4, Pair<5, 6, Pair<7, 8, Pair<8, 10>>>>;

fn main() -> Result<()> {
    let options = Options::parse();
    let device = Device::best()?;
    // The CPU gets small meshes, which only show that the program works.
    let shrink = if device.kind() == kernite::DeviceKind::Cpu { 12 } else { 1 };
    println!("{device}\n");
    beside_libceed(&device, shrink)?;
    let lines = by_degree(&device, shrink)?;
    chart::draw(&lines, device.name(), &options.chart)?;
    println!("\nThe chart is in {}", options.chart.display());
    Ok(())
}

fn beside_libceed(device: &Device, shrink: usize) -> Result<()> {
    let mut rows: [Vec<([f64; 2], String)>; 4] = Default::default();
    for (p, q, side, libceed) in LIBCEED {
        let side = side / shrink;
        let case = |layers| Case { device, p, q, rule: Gauss, sides: [side, side, layers] };
        let (usual, tenfold) = (case(side).all::<Compared>()?, case(10 * side).all::<Compared>()?);
        let untuned = case(side).all::<RunTime>()?;
        for (n, rows) in rows.iter_mut().enumerate() {
            let Times { milliseconds, memory } = usual[n];
            let speeds = [milliseconds, untuned[n].milliseconds].map(|own| libceed[n] / own);
            let [speed, untuned_speed] = speeds;
            let row = format!(
                "{p} | {q} | {side}³ | {milliseconds:.3} | {:.3} | {speed:.2}× | {:.2} | {memory:.3} | {:.3} | {untuned_speed:.2}×",
                libceed[n],
                tenfold[n].milliseconds / 10.0 / milliseconds,
                untuned[n].milliseconds
            );
            rows.push((speeds, row));
        }
    }
    println!(
        "| Operation | P | Q | Elements | ms | libCEED, ms | Against libCEED | At 10× the size \
         | Memory | Untuned, ms | Untuned against libCEED |\n{}|",
        "| --- ".repeat(11)
    );
    for (name, rows) in OPERATIONS.iter().zip(&rows) {
        rows.iter().for_each(|(_, row)| println!("| {name} | {row} |"));
    }
    println!();
    for (name, rows) in OPERATIONS.iter().zip(&rows) {
        let mean = |n: usize| rows.iter().map(|(speeds, _)| speeds[n]).product::<f64>().powf(0.25);
        println!(
            "{name}: {:.2}× libCEED in the geometric mean, and {:.2}× untuned",
            mean(0),
            mean(1)
        );
    }
    Ok(())
}

/// The GDoF/s of one apply of each problem's operator, for each tuned degree.
fn by_degree(device: &Device, shrink: usize) -> Result<[(&'static str, Vec<f64>); 3]> {
    let mut lines = ["BP1", "BP3", "BP5"].map(|name| (name, Vec::new()));
    println!(
        "\n| Degree | DoFs | BP1, GDoF/s | BP3, GDoF/s | BP5, GDoF/s |\n{}|",
        "| --- ".repeat(5)
    );
    for degree in 1..=8 {
        let (p, side) = (degree + 1, 240 / shrink / degree);
        let case = |q, rule| Case { device, p, q, rule, sides: [side; 3] };
        let times = [
            case(p + 1, Gauss).mass::<OneMorePoint>()?,
            case(p + 1, Gauss).poisson::<OneMorePoint>()?,
            case(p, GaussLobatto).poisson::<SamePoints>()?,
        ];
        let dofs = (side * degree + 1).pow(3);
        let speeds = times.map(|time| dofs as f64 / time.milliseconds / 1e6);
        println!("| {degree} | {dofs} | {:.1} | {:.1} | {:.1} |", speeds[0], speeds[1], speeds[2]);
        lines.iter_mut().zip(speeds).for_each(|((_, line), speed)| line.push(speed));
    }
    Ok(lines)
}
