//! Streams overlap copies with kernels, and a graph replays many launches at the cost of one.

use kernite::prelude::*;

const CHUNK: usize = 1 << 18;
const LEN: usize = 8 * CHUNK;

#[kernel]
fn square(values: Disjoint<f32>) {
    for (_, value) in values {
        *value *= *value;
    }
}

/// One step of Newton's method for the square root.
#[kernel]
fn refine(squares: &[f32], roots: Disjoint<f32>) {
    for (i, root) in roots {
        *root = 0.5 * (*root + squares[i] / *root);
    }
}

fn main() -> kernite::Result<()> {
    let device = Device::best()?;
    let mut host = device.pinned::<f32>(LEN)?;
    host.host_mut()?.iter_mut().zip((1..=9_u8).cycle()).for_each(|(value, n)| *value = n.into());
    let mut squares = device.zeroed(LEN)?;

    // Each kernel waits for its own chunk, and for no other: no event is needed to say so.
    let (copies, kernels) = (device.new_stream()?, device.new_stream()?);
    let start = copies.record()?;
    for first in (0..LEN).step_by(CHUNK) {
        let mut chunk = squares.view_mut(first..first + CHUNK)?;
        copies.copy(&host.view(first..first + CHUNK)?, &mut chunk)?;
        square::launch(&kernels, Grid::cover(CHUNK), &mut chunk)?;
    }
    let pipelined = kernels.record()?.duration_since(&start)?;

    let mut roots = kernels.filled(LEN, 1.0)?;
    let five_steps = device.capture(|graph| {
        (0..5).try_for_each(|_| refine::launch(graph, Grid::cover(LEN), &squares, &mut roots))
    })?;
    five_steps.launch(&kernels)?;
    five_steps.launch(&kernels)?;
    copies.copy(&roots, &mut host)?;

    println!("{device} copied and squared {LEN} values in {pipelined:.2?}");
    println!("their roots: {:?}", &host.host()?[..9]);
    Ok(())
}
