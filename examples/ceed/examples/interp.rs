//! Interpolates a field of degree 6 to 8³ Gauss points in each element, checks it and times it.

use std::error::Error;
use std::process::ExitCode;

use kernite::prelude::*;
use kernite_ceed::kernels::{Tile, interp};
use kernite_ceed::{Basis, Matrices, reference};

embed_kernels!();

const P: usize = 7;
const Q: usize = 8;
const RUNS: u32 = 10;

fn run() -> Result<(), Box<dyn Error>> {
    let device = Device::best()?;
    let elements = if device.kind() == kernite::DeviceKind::Cpu { 16_usize } else { 44 }.pow(3);
    let matrices = Matrices::<P, Q>::lagrange();
    let basis = Basis::new(&device, &matrices)?;

    let nodes: Vec<_> = (0..elements * P.pow(3)).map(reference::sample).collect();
    let u = device.upload(&nodes)?;
    let mut v = device.zeroed(elements * Q.pow(3))?;
    basis.interp(&u, &mut v)?;
    let error = reference::relative_error(&v.to_vec()?, &reference::interp(&matrices, &nodes));
    if error > 1e-12 {
        return Err(format!("the result on {device} is wrong, by {error:.1e}").into());
    }

    // The basis is in constant memory now, so this times the kernel alone.
    let grid = Tile::<P, Q>::grid(elements, 1);
    let launch = |_| interp::<P, Q>::launch(&device, grid, &u, &mut v);
    let seconds = (device.time(|| (0..RUNS).try_for_each(launch))? / RUNS).as_secs_f64();
    let bytes = (u.len() + v.len()) * size_of::<f64>();
    println!("device    {device}");
    println!("problem   P = {P}, Q = {Q}, {elements} elements");
    println!("error     {error:.1e}");
    println!("time      {:.3} ms", seconds * 1e3);
    println!("traffic   {:.1} GB/s", bytes as f64 / seconds / 1e9);
    Ok(())
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
