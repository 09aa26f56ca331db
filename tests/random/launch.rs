//! Launches a random kernel with the arguments that it asks for.

use kernite::{Args, Device, Grid, Kernel, Result};

use crate::inputs::{Inputs, PROBE_LEN, ROW, Sample, Sampler};

const BLOCKS: usize = 3;
const ROUNDS: usize = 3;

/// A kernel, and what the generator knows of it.
pub struct Case {
    pub name: &'static str,
    pub kernel: Kernel,
    pub threads: usize,
    /// The names of its parameters.
    pub parameters: &'static [&'static str],
    /// The numbers that it compares and computes with.
    pub constants: &'static [i128],
    /// [`launch`], for the elements of its buffers.
    pub launch: fn(&Case, &Device, Probe) -> Result<Outputs>,
}

/// The buffer whose bounds checks are a kernel's only way to panic.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    /// By how many elements it is too short.
    pub missing: usize,
    /// On the CPU, the one thread for which it is.
    pub suspect: Option<usize>,
}

/// Each buffer that a kernel may write, by name.
pub type Outputs = [(&'static str, Vec<i128>); 4];

impl Case {
    pub fn run(&self, device: &Device, probe: Probe) -> Result<Outputs> {
        (self.launch)(self, device, probe)
    }

    pub fn takes(&self, parameter: &str) -> bool {
        self.parameters.contains(&parameter)
    }

    pub fn inputs(&self) -> Vec<Inputs> {
        Sampler::new(self.constants).many(BLOCKS * self.threads)
    }
}

pub fn launch<E: Sample + Into<i128>>(
    case: &Case,
    device: &Device,
    probe: Probe,
) -> Result<Outputs> {
    let (mut sampler, threads) = (Sampler::new(case.constants), BLOCKS * case.threads);
    let (rows, words) = (sampler.many::<[E; ROW]>(threads), sampler.many::<u64>(PROBE_LEN));
    let inputs = device.upload(&case.inputs())?;
    let table = device.upload(&sampler.many::<E>(2 * ROW))?;
    let (short, whole) =
        (device.upload(&words[..PROBE_LEN - probe.missing])?, device.upload(&words)?);
    let (mut cells, mut owned) = (device.upload(rows.as_flattened())?, device.upload(&rows)?);
    let (mut totals, mut out) = (device.upload(&rows[0])?, device.zeroed::<u64>(threads)?);

    let mut args = Args::new();
    macro_rules! pass {
        ($($name:ident: $argument:expr),*) => {
            $(if case.takes(stringify!($name)) { args = args.with($argument) })*
        };
    }
    // In the order of `generator/grammar/declarations.txt`.
    pass!(rounds: ROUNDS, inputs: &inputs, table: &table, cells: &mut cells, owned: &mut owned);
    pass!(totals: &mut totals, short: &short, whole: &whole);
    pass!(suspect: probe.suspect.unwrap_or(usize::MAX), out: &mut out);
    let grid = Grid::new(BLOCKS, case.threads).shared_bytes(case.threads * size_of::<[E; ROW]>());
    case.kernel.launch(device, grid, args)?;

    Ok([
        ("out", widen(&out.to_vec()?)),
        ("cells", widen(&cells.to_vec()?)),
        ("owned", widen(owned.to_vec()?.as_flattened())),
        ("totals", widen(&totals.to_vec()?)),
    ])
}

fn widen<T: Copy + Into<i128>>(values: &[T]) -> Vec<i128> {
    values.iter().map(|&value| value.into()).collect()
}
