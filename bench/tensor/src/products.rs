//! Products of random matrices. The sides take turns, so that both meet the same clocks.

use anyhow::{Context, Result, ensure};
use cudarc::cublas::CudaBlas;
use half::{bf16, f16};
use kernite::Matrix;
use kernite::prelude::*;
use kernite::warpgroup::Half;
use kernite_bench_harness::twin::Rival;
use kernite_gemm::half::{TILINGS, multiply, multiply_then};
use kernite_gemm::{double, gelu, single};

use crate::numbers::{Number, mismatches, random};
use crate::{SAMPLES, cublas, median_microseconds, print_row};

/// The rows, the columns and the depth.
const SHAPES: [[usize; 3]; 10] = [
    [1024, 1024, 1024],
    [2048, 2048, 2048],
    [4096, 11008, 4096],
    [16384, 4096, 512],
    [16, 8192, 8192],
    [128, 8192, 8192],
    [8192, 128, 4096],
    [512, 512, 16384],
    [5000, 3000, 1000],
    [4097, 4104, 4088],
];

struct Bench<'a> {
    device: &'a Device,
    rival: Rival,
    blas: CudaBlas,
}

pub fn run(device: &Device) -> Result<()> {
    let rival = Rival::find()?.context("nvcc is not on the PATH")?;
    let bench = Bench { device, blas: CudaBlas::new(rival.stream.clone())?, rival };
    for side in [4096, 8192] {
        bench.halves::<f16>([side; 3])?;
        bench.halves::<bf16>([side; 3])?;
    }
    let ratios = SHAPES.iter().map(|&shape| bench.halves::<bf16>(shape));
    let mean = ratios.product::<Result<f64>>()?.powf(1.0 / SHAPES.len() as f64);
    println!("| geometric mean of those ten | | | | {mean:.2}× | |");
    bench.with_gelu(4096)?;
    bench.compare("DGEMM", [4096; 3], |ab, c| double::multiply(device, ab, c), |_| Ok(()))?;
    bench.compare("SGEMM", [4096; 3], |ab, c| single::multiply(device, ab, c), |_| Ok(()))?;
    Ok(())
}

impl Bench<'_> {
    fn halves<T: Number + Half>(&self, shape: [usize; 3]) -> Result<f64> {
        let name = format!("`{}` GEMM", T::NAME);
        self.compare::<T>(&name, shape, |ab, c| multiply(self.device, ab, c).map(drop), |_| Ok(()))
    }

    fn with_gelu(&self, side: usize) -> Result<f64> {
        let (bias, twins) = (
            random::<f32>(self.device, side, 1.0)?,
            self.rival.compile(include_str!("../bias_gelu.cu"))?,
        );
        self.compare::<bf16>(
            "`bf16` GEMM with bias and GELU",
            [side; 3],
            |ab, c| {
                multiply_then(self.device, &TILINGS, ab, &bias, c, |sum, bias| gelu(sum + bias))
                    .map(drop)
            },
            |c| {
                let arguments = vec![c, bias.as_ptr().addr(), side];
                // SAFETY: the grid covers the matrix, and the bias has its columns.
                unsafe {
                    twins.launcher(
                        "bias_gelu",
                        ((side * side / 8 / 256).into(), 256.into()),
                        arguments,
                    )?()
                }
            },
        )
    }

    /// `second` follows cuBLAS on its stream, and gets the address of its result.
    fn compare<T: Number>(
        &self,
        name: &str,
        shape @ [m, n, k]: [usize; 3],
        ours: impl Fn([Matrix<T>; 2], &mut Buffer<T>) -> kernite::Result<()>,
        second: impl Fn(usize) -> Result<()>,
    ) -> Result<f64> {
        let Self { device, rival, blas } = self;
        let (a, b) = (
            random::<T>(device, m * k, 1.0)?,
            random::<T>(device, k * n, (k as f32).sqrt().recip())?,
        );
        let (factors, mut c, expected) =
            ([a.matrix(m, k)?, b.matrix(k, n)?], device.zeroed(m * n)?, device.zeroed(m * n)?);
        // SAFETY: the sizes are the buffers', and each side waits before the other starts.
        let first = unsafe { cublas::launcher(blas, shape, [&a, &b, &expected]) };
        let theirs = || first().and_then(|()| second(expected.as_ptr().addr()));

        let batch = if m * n * k * size_of::<T>() > 1 << 37 { 3 } else { 10 };
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..=SAMPLES {
            times[0]
                .push(device.time(|| (0..batch).try_for_each(|_| ours(factors, &mut c)))? / batch);
            times[1].push(rival.time(|| (0..batch).try_for_each(|_| theirs()))? / batch);
        }
        let size = format!("{m} × {n} × {k}");
        ensure!(mismatches(&c, &expected)? == 0, "{name} of {size} differs from cuBLAS's");
        // The first batch includes the tuning.
        Ok(print_row(
            name,
            &size,
            2 * m * n * k,
            times.map(|it| median_microseconds(it[1..].into())),
        ))
    }
}
