//! cuBLAS multiplies what one Rust kernel wrote, and another reads the product, with no copy.
//!
//! It needs an NVIDIA GPU and cuBLAS.

use std::error::Error;

use cudarc::cublas::sys::{cublasOperation_t, is_culib_present};
use cudarc::cublas::{CudaBlas, Gemv, GemvConfig};
use kernite::prelude::*;

const N: usize = 4;

/// A column-major matrix with ones on and below its diagonal.
#[kernel]
fn lower_triangle(matrix: Disjoint<f32>) {
    for (i, entry) in matrix {
        *entry = if i % N >= i / N { 1.0 } else { 0.0 };
    }
}

#[kernel]
fn sums_to_means(sums: Disjoint<f32>) {
    for (i, sum) in sums {
        *sum /= (i + 1) as f32;
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::cuda(0)?;
    // SAFETY: loading the library has no precondition. cudarc panics without it.
    if !unsafe { is_culib_present() } {
        return Err("libcublas.so was not found".into());
    }
    let stream = device.new_stream()?;
    let blas = CudaBlas::new(stream.to_cudarc()?)?;

    let x = device.upload(&[2.0_f32, 4.0, 6.0, 8.0])?;
    let (mut matrix, mut y) = (device.zeroed(N * N)?, device.zeroed(N)?);
    lower_triangle::launch(&device, Grid::cover(N * N), &mut matrix)?;
    stream.lend(|loan| -> Result<(), Box<dyn Error>> {
        let (trans, n) = (cublasOperation_t::CUBLAS_OP_N, N as i32);
        let shape = GemvConfig { trans, m: n, n, alpha: 1.0, lda: n, incx: 1, beta: 0.0, incy: 1 };
        let (matrix, x, mut y) =
            (loan.cudarc(&matrix)?, loan.cudarc(&x)?, loan.cudarc_mut(&mut y)?);
        // SAFETY: the shape is that of the buffers.
        Ok(unsafe { blas.gemv(shape, &matrix, &x, &mut y) }?)
    })?;
    sums_to_means::launch(&device, Grid::cover(N), &mut y)?;
    println!("running means: {:?}", y.to_vec()?);
    Ok(())
}
