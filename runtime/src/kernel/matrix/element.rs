//! The instructions for each type of entry.

use bytemuck::cast;

use super::layout::Role;
use super::{Element, HELD};
use crate::kernel::native::named;
use crate::target::{self, Target};
use crate::{Pod, Slot, warp};

/// Keeps users, who can name [`Unit`]'s functions through a bound, from calling them.
pub struct Private;

/// How entries of this type are multiplied, into sums of type `Sum`.
pub trait Unit<Sum>: Sized {
    fn sum_role(_: Private) -> Role;

    /// Returns false, and does nothing, if the processor has no instruction.
    fn add_product_natively(
        _: Private,
        sum: &mut [Sum; HELD],
        left: [Self; HELD],
        right: [Self; HELD],
    ) -> bool;

    fn multiply_add(_: Private, a: Self, b: Self, sum: Sum) -> Sum;
}

impl Element for f64 {
    type Sum = Self;
}

impl Unit<Self> for f64 {
    #[inline(always)]
    fn sum_role(_: Private) -> Role {
        Role::WideSum
    }

    #[inline(always)]
    fn add_product_natively(
        _: Private,
        sum: &mut [Self; HELD],
        left: [Self; HELD],
        right: [Self; HELD],
    ) -> bool {
        // An instruction is 4 deep. Any 4 will do, if both factors give the same ones.
        match target::current() {
            Target::Nvidia(80..) => {
                for step in 0..4 {
                    let (odd, far) = (step % 2, step / 2);
                    for (quarter, [c, d]) in sum.as_chunks_mut().0.iter_mut().enumerate() {
                        let a = left[odd + quarter % 2 * 2 + far * 4];
                        let b = right[odd + far * 2 + quarter / 2 * 4];
                        // SAFETY: the operation takes any numbers.
                        (*c, *d) = unsafe { named!("mma_f64", a, b, *c, *d) };
                    }
                }
            }
            Target::Amd(0x90a | 0x942 | 0x950) => {
                let [c, d, e, f, ..] = sum;
                for step in 0..4 {
                    // SAFETY: the operation takes any numbers.
                    (*c, *d, *e, *f) =
                        unsafe { named!("mfma_f64", left[step], right[step], *c, *d, *e, *f) };
                }
            }
            _ => return false,
        }
        true
    }

    #[inline(always)]
    fn multiply_add(_: Private, a: Self, b: Self, sum: Self) -> Self {
        a.mul_add(b, sum)
    }
}

#[cfg(feature = "half")]
macro_rules! half_unit {
    ($half:ty, $capabilities:pat, $mma:literal, $mfma:literal, $wmma:literal) => {
        impl Element for $half {
            type Sum = f32;
        }

        impl Unit<f32> for $half {
            #[inline(always)]
            fn sum_role(_: Private) -> Role {
                Role::Sum
            }

            #[inline(always)]
            fn add_product_natively(
                _: Private,
                sum: &mut [f32; HELD],
                left: [Self; HELD],
                right: [Self; HELD],
            ) -> bool {
                let ([a0, a1, a2, a3], b): ([u32; 4], [[u32; 2]; 2]) = (cast(left), cast(right));
                match target::current() {
                    Target::Nvidia($capabilities) => {
                        for ([c, d, e, f], [b0, b1]) in sum.as_chunks_mut().0.iter_mut().zip(b) {
                            (*c, *d, *e, *f) =
                                // SAFETY: the operation takes any numbers.
                                unsafe { named!($mma, a0, a1, a2, a3, b0, b1, *c, *d, *e, *f) };
                        }
                    }
                    Target::Amd(0x908 | 0x90a | 0x942 | 0x950) => {
                        let ([c, d, e, f, ..], [b0, b1]) = (sum, b[0]);
                        // SAFETY: the operation takes any numbers.
                        (*c, *d, *e, *f) = unsafe { named!($mfma, a0, a1, b0, b1, *c, *d, *e, *f) };
                    }
                    Target::Amd(0x1100..=0x1153 | 0x1200 | 0x1201) => {
                        let [[b0, b1], [b2, b3]] = b;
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

            #[inline(always)]
            fn multiply_add(_: Private, a: Self, b: Self, sum: f32) -> f32 {
                a.to_f32().mul_add(b.to_f32(), sum)
            }
        }
    };
}

#[cfg(feature = "half")]
half_unit!(half::f16, 75.., "mma_f16", "mfma_f16", "wmma_f16");
#[cfg(feature = "half")]
half_unit!(half::bf16, 80.., "mma_bf16", "mfma_bf16", "wmma_bf16");

/// Whether `ldmatrix` can read a factor from the memory that `cells` point into.
#[inline(always)]
pub fn can_load_at_once<T>(cells: *const u8) -> bool {
    let is_native = matches!(target::current(), Target::Nvidia(75..));
    // SAFETY: the operation takes any pointer.
    let is_shared = || -> u32 { unsafe { named!("is_shared", cells) } };
    size_of::<T>() == 2 && is_native && warp::lanes() == warp::size() && is_shared() != 0
}

/// The row, and which half of it, that this lane names to `ldmatrix`.
#[inline(always)]
pub fn own_half_row() -> (usize, usize) {
    (warp::lane() % 16, warp::lane() / 16)
}

/// # Safety
///
/// [`can_load_at_once`] must hold, and `half_row` must be this lane's, aligned to 16 bytes.
#[inline(always)]
pub unsafe fn load_at_once<T: Pod>(role: Role, half_row: *const u8) -> [T; HELD] {
    // SAFETY: the caller's contract is the operation's.
    let (a, b, c, d) = unsafe {
        match role {
            Role::Left => named!("load_matrix", half_row),
            _ => named!("load_matrix_transposed", half_row),
        }
    };
    cast::<[u32; 4], _>([a, b, c, d])
}

/// Writes sums of 32 bits two at a time, if a lane holds neighbours and the cells are aligned.
///
/// # Safety
///
/// All 16 rows must be within the cells.
#[inline(always)]
pub unsafe fn store_in_pairs<T: Pod>(
    role: Role,
    sums: [T; HELD],
    cells: &[Slot<T>],
    stride: usize,
) -> bool {
    let is_aligned = cells.as_ptr().addr().is_multiple_of(8) && stride.is_multiple_of(2);
    let fits = size_of::<T>() == 4 && is_aligned && matches!(target::current(), Target::Nvidia(_));
    if fits {
        for (pair, &sums) in sums.as_chunks::<2>().0.iter().enumerate() {
            let (row, column) = role.place(2 * pair);
            // SAFETY: the column is even, so both cells are in range and aligned as one.
            let both = unsafe { &*cells.as_ptr().add(row * stride + column).cast::<Slot<u64>>() };
            both.set(cast(sums));
        }
    }
    fits
}
