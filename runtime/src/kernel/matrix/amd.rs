//! AMD's matrix instructions. A function returns false if the processor lacks its instruction.

use super::HELD;
use crate::kernel::native::named;
use crate::target::{self, Target};

/// An instruction is 4 deep. Any 4 will do, if both factors give the same ones.
#[inline(always)]
pub fn add_f64([c, d, e, f, ..]: &mut [f64; HELD], a: &[f64; HELD], b: &[f64; HELD]) -> bool {
    let Target::Amd(0x90a | 0x942 | 0x950) = target::current() else { return false };
    for step in 0..4 {
        // SAFETY: the operation takes any numbers.
        (*c, *d, *e, *f) = unsafe { named!("mfma_f64", a[step], b[step], *c, *d, *e, *f) };
    }
    true
}

macro_rules! halves {
    ($name:ident, $half:ty, $mfma:literal, $wmma:literal) => {
        #[cfg(feature = "half")]
        #[inline(always)]
        pub fn $name(sum: &mut [f32; HELD], a: &[$half; HELD], b: &[$half; HELD]) -> bool {
            let [[a0, a1, a2, a3], [b0, b1, b2, b3]]: [[u32; 4]; 2] = bytemuck::cast([*a, *b]);
            match target::current() {
                Target::Amd(0x908 | 0x90a | 0x942 | 0x950) => {
                    let [c, d, e, f, ..] = sum;
                    // SAFETY: the operation takes any numbers.
                    (*c, *d, *e, *f) = unsafe { named!($mfma, a0, a1, b0, b1, *c, *d, *e, *f) };
                }
                Target::Amd(0x1100..=0x1153 | 0x1200 | 0x1201) => {
                    let (c, d, e, f, g, h, i, j) =
                        // SAFETY: the operation takes any numbers.
                        unsafe { named!($wmma, a0, a1, a2, a3, b0, b1, b2, b3) };
                    let product: [f32; HELD] = [c, d, e, f, g, h, i, j];
                    sum.iter_mut().zip(product).for_each(|(sum, term)| *sum += term);
                }
                _ => return false,
            }
            true
        }
    };
}

halves!(add_f16, half::f16, "mfma_f16", "wmma_f16");
halves!(add_bf16, half::bf16, "mfma_bf16", "wmma_bf16");
