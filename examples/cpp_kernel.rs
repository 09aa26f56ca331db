//! A kernel that is still C++ works on the same buffer as one that is already Rust.
//!
//! It needs a GPU, and NVRTC or hipRTC.

use kernite::prelude::*;
use kernite::{Program, Source, args};

const POLYNOMIAL: &str = r#"
__constant__ float COEFFICIENTS[DEGREE + 1];

extern "C" __global__ void polynomial(float* x, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float sum = 0;
    for (int k = DEGREE; k >= 0; k--) sum = sum * x[i] + COEFFICIENTS[k];
    x[i] = sum;
}
"#;

#[kernel]
fn count(x: Disjoint<f32>) {
    for (i, x) in x {
        *x = i as f32;
    }
}

fn main() -> kernite::Result<()> {
    let device = Device::best()?;
    let source = Source::new("polynomial.cu", POLYNOMIAL).define("DEGREE", 2);
    // SAFETY: nothing runs when the program is loaded.
    let mut program = unsafe { Program::compile(&device, &source)? };
    program.variable::<f32>("COEFFICIENTS")?.write(&[1.0, 0.0, 2.0])?;
    let polynomial = program.function("polynomial")?;

    let n = 5;
    let mut x = device.zeroed::<f32>(n)?;
    count::launch(&device, Grid::cover(n), &mut x)?;
    // SAFETY: the kernel takes a pointer to `n` floats, and `n`.
    unsafe { polynomial.launch(&device, Grid::cover(n), args![&mut x, n])? };
    println!("1 + 2x² = {:?}", x.to_vec()?);
    Ok(())
}
