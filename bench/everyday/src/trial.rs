//! Running one kernel, its general entry point and its twin.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Result, anyhow};
use fastrand::Rng;
use kernite::__private::with_general_entries;
use kernite::prelude::*;
use kernite::{DeviceKind, Dim3};
use kernite_bench_harness::harness::{Bench, Case, Launch};
use kernite_bench_harness::report::{Row, Work};
use kernite_bench_harness::twin::Twins;
use rayon::prelude::*;

use crate::agreement::{Agreement, Value};
use crate::input::{Input, Word};

/// The most elements of an output that the host works out.
const SAMPLES: usize = 4096;

/// A kernel, its twin and their two files all have this name.
pub struct Kernel {
    pub name: &'static str,
    pub twin: &'static str,
    pub run: fn(&Trial) -> Outcome,
}

/// Lists the kernels of a round, given their modules.
macro_rules! kernels {
    ($($name:ident),* $(,)?) => {
        &[$($crate::trial::Kernel {
            name: stringify!($name),
            twin: include_str!(concat!(stringify!($name), ".cu")),
            run: $name::run,
        }),*]
    };
}
pub(crate) use kernels;

impl Kernel {
    pub fn twin_source(&self) -> String {
        self.twin.replace("#include \"../common.cuh\"", include_str!("common.cuh"))
    }
}

/// The times, unless only a check was asked for.
pub type Outcome = Result<Option<Row>>;

#[derive(Clone, Copy)]
pub struct Shape {
    blocks: Dim3,
    threads: Dim3,
    shared_bytes: usize,
}

impl Shape {
    pub fn new(blocks: impl Into<Dim3>, threads: impl Into<Dim3>) -> Self {
        Self { blocks: blocks.into(), threads: threads.into(), shared_bytes: 0 }
    }

    /// At least `total` threads, in blocks of `threads`.
    pub fn cover(total: usize, threads: usize) -> Self {
        Self::new(total.div_ceil(threads), threads)
    }

    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }
}

type LaunchIn<'a, T> = &'a dyn Fn(&Device, Grid, &mut Buffer<T>) -> kernite::Result<()>;

/// A launch with one output. It must do the same work each time.
pub struct Job<'a, T> {
    pub shape: Shape,
    /// Its length, and what fills it before a check: a wrong value, unless the kernel adds to it.
    pub output: (usize, T),
    pub ours: LaunchIn<'a, T>,
    /// The twin's arguments before the output's address. It must stay within these buffers.
    pub twin: &'a [&'a dyn Word],
    /// The right value of an element of the output.
    pub expected: &'a (dyn Fn(usize) -> T + Sync),
    pub agreement: Agreement,
}

pub struct Trial<'a> {
    bench: &'a Bench,
    name: &'a str,
    twin: Option<Twins>,
    only_checks: bool,
    seeds: RefCell<Rng>,
}

impl Trial<'_> {
    /// A panic on the host is an error too, so that the other kernels still run.
    pub fn run(bench: &Bench, kernel: &Kernel, twin: Option<Twins>, only_checks: bool) -> Outcome {
        let seeds = Rng::with_seed(1).into();
        let trial = Trial { bench, name: kernel.name, twin, only_checks, seeds };
        panic::catch_unwind(AssertUnwindSafe(|| (kernel.run)(&trial)))
            .unwrap_or_else(|_| Err(anyhow!("the host panicked")))
    }

    /// Scales down a `count` that is meant for a GPU, if sizes are small.
    pub fn size(&self, count: usize) -> usize {
        self.bench.size(count)
    }

    pub fn warp_size(&self) -> usize {
        self.bench.device.info().warp_size()
    }

    /// A new generator, which gives the same numbers in every run.
    pub fn rng(&self) -> Rng {
        self.seeds.borrow_mut().fork()
    }

    /// `len` values, drawn on all cores. `draw` also gets the index.
    pub fn draw<T: Send>(&self, len: usize, draw: impl Fn(&mut Rng, usize) -> T + Sync) -> Vec<T> {
        let seed = self.rng().u64(..);
        let seed_of = |i: usize| seed ^ (i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        tabulate(len, &|i| draw(&mut Rng::with_seed(seed_of(i)), i))
    }

    pub fn random<T: DeviceCopy>(
        &self,
        len: usize,
        draw: impl Fn(&mut Rng) -> T + Sync,
    ) -> Result<Input<T>> {
        self.upload(self.draw(len, |rng, _| draw(rng)))
    }

    pub fn upload<T: DeviceCopy>(&self, host: Vec<T>) -> Result<Input<T>> {
        Ok(Input { buffer: self.bench.device.upload(&host)?, host })
    }

    /// The lists end to end, and where each starts, with the end of the last.
    pub fn upload_lists<T: DeviceCopy>(&self, lists: &[Vec<T>]) -> Result<(Input<T>, Input<u32>)> {
        let mut starts = vec![0];
        for (i, list) in lists.iter().enumerate() {
            starts.push(starts[i] + list.len() as u32);
        }
        Ok((self.upload(lists.concat())?, self.upload(starts)?))
    }

    pub fn compare<T: Value>(&self, job: Job<T>) -> Outcome {
        let Job { shape: Shape { blocks, threads, shared_bytes }, output: (len, initial), .. } =
            job;
        let (bench, name, device) = (self.bench, self.name, &self.bench.device);
        let output = &mut device.filled(len, initial)?;

        let grid = Grid::new(blocks, threads).shared_bytes(shared_bytes);
        let usual: Launch<T> = &|output| (job.ours)(device, grid, output);
        let general: Launch<T> = &|output| with_general_entries(|| usual(output));
        let ours = if device.kind() == DeviceKind::Cpu { &[usual][..] } else { &[usual, general] };

        usual(output)?;
        for verdict in device.verdicts()?.into_iter().filter(|it| ours.len() > 1 && !it.is_proved())
        {
            if verdict.to_string().contains(&format!("::{name}::")) {
                eprintln!("{verdict}");
            }
        }

        let arguments = job.twin.iter().map(|it| it.word()).chain([output.as_ptr().addr()]);
        let twin = self.twin.as_ref().map(|twin| {
            let (shape, arguments) = ((blocks, threads), arguments.collect());
            // SAFETY: each twin is written for its job, whose buffers outlive the closure.
            unsafe { twin.launcher_with_shared(name, shape, shared_bytes as u32, arguments) }
        });

        let (sample, expected) = (self.sample(len), job.expected);
        let expected = tabulate(sample.len(), &|n| (sample[n], expected(sample[n])));
        let check = &|got: &[T]| job.agreement.check(got, &expected);
        let size = format!("{len} results");
        let mut case = Case { name, size, work: Work::Other, output, initial, check };
        if self.only_checks {
            bench.check(&mut case, ours, twin.transpose()?).map(|()| None)
        } else {
            bench.compare(case, ours, twin.transpose()?).map(Some)
        }
    }

    /// Indices from all over an output, with both its ends.
    fn sample(&self, len: usize) -> Vec<usize> {
        if len <= SAMPLES {
            return Vec::from_iter(0..len);
        }
        let mut rng = self.rng();
        (2..SAMPLES).map(|_| rng.usize(..len)).chain([0, len - 1]).collect()
    }
}

/// rayon's own `collect`, compiled for each type of element, would be a large part of the build.
fn tabulate<T: Send>(len: usize, value: &(dyn Fn(usize) -> T + Sync)) -> Vec<T> {
    let (mut values, share) = (Vec::with_capacity(len), len.div_ceil(256).max(1));
    let mut tasks: Vec<Box<dyn FnOnce() + Send>> = Vec::new();
    for (number, places) in values.spare_capacity_mut()[..len].chunks_mut(share).enumerate() {
        tasks.push(Box::new(move || {
            for (place, i) in places.iter_mut().zip(number * share..) {
                place.write(value(i));
            }
        }));
    }
    tasks.into_par_iter().for_each(run_task);
    // SAFETY: the tasks have written that many.
    unsafe { values.set_len(len) };
    values
}

fn run_task(task: Box<dyn FnOnce() + Send + '_>) {
    task();
}
