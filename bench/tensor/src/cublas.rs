//! cuBLAS's product of matrices that are stored by rows.

use anyhow::Result;
use cudarc::cublas::sys::{cublasComputeType_t, cublasGemmAlgo_t, cublasOperation_t};
use cudarc::cublas::{CudaBlas, result};
use kernite::Buffer;

use crate::numbers::Number;

/// A closure that starts `c = a × b`, with the sizes `[m, n, k]`.
///
/// # Safety
///
/// The buffers must have those sizes, and be live and in no other use whenever it runs.
pub unsafe fn launcher<'a, T: Number>(
    blas: &'a CudaBlas,
    sizes: [usize; 3],
    buffers: [&Buffer<T>; 3],
) -> impl Fn() -> Result<()> + use<'a, T> {
    let ([m, n, k], [a, b, c]) = (sizes.map(|it| it as i32), buffers.map(|it| it.as_ptr().addr()));
    move || {
        let (precision, one, zero) = match size_of::<T>() {
            8 => (cublasComputeType_t::CUBLAS_COMPUTE_64F, 1_f64.to_bits(), 0_u64),
            _ => (cublasComputeType_t::CUBLAS_COMPUTE_32F, 1_f32.to_bits().into(), 0),
        };
        let (plain, entries) = (cublasOperation_t::CUBLAS_OP_N, T::IN_CUBLAS);
        // SAFETY: the caller vouches for the buffers. cuBLAS stores by columns, so it gets the factors swapped.
        #[rustfmt::skip]
        unsafe {
            result::gemm_ex(
                *blas.handle(), plain, plain, n, m, k,
                (&raw const one).cast(), b as _, entries, n, a as _, entries, k,
                (&raw const zero).cast(), c as _, entries, n,
                precision, cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            )?
        };
        Ok(())
    }
}
