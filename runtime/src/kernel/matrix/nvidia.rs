//! NVIDIA's matrix instructions. A function returns false if the processor lacks its instruction.

use bytemuck::cast;

use super::HELD;
use super::layout::Role;
use crate::kernel::native::named;
use crate::target::{self, Target};
use crate::{Pod, Slot, warp};

/// An instruction is 4 deep, or from `sm_90` on 16. Any order will do, if both factors have it.
#[inline(always)]
pub fn add_f64(sum: &mut [f64; HELD], left: &[f64; HELD], right: &[f64; HELD]) -> bool {
    let Target::Nvidia(80..) = target::current() else { return false };
    if let Target::Nvidia(90..) = target::current() {
        let [a0, a2, a1, a3, a4, a6, a5, a7] = *left;
        for ([c, d, e, f], &[b0, b1, b2, b3]) in
            sum.as_chunks_mut().0.iter_mut().zip(right.as_chunks().0)
        {
            // SAFETY: the operation takes any numbers.
            (*c, *d, *e, *f) = unsafe {
                named!(
                    "mma_f64_deep",
                    a0,
                    a1,
                    a2,
                    a3,
                    a4,
                    a5,
                    a6,
                    a7,
                    b0,
                    b1,
                    b2,
                    b3,
                    *c,
                    *d,
                    *e,
                    *f
                )
            };
        }
        return true;
    }
    for step in 0..4 {
        let (odd, far) = (step % 2, step / 2);
        for (quarter, [c, d]) in sum.as_chunks_mut().0.iter_mut().enumerate() {
            let a = left[odd + quarter % 2 * 2 + far * 4];
            let b = right[odd + far * 2 + quarter / 2 * 4];
            // SAFETY: the operation takes any numbers.
            (*c, *d) = unsafe { named!("mma_f64", a, b, *c, *d) };
        }
    }
    true
}

macro_rules! halves {
    ($name:ident, $half:ty, $capabilities:pat, $mma:literal) => {
        #[cfg(feature = "half")]
        #[inline(always)]
        pub fn $name(sum: &mut [f32; HELD], a: &[$half; HELD], b: &[$half; HELD]) -> bool {
            let ([a0, a1, a2, a3], b): ([u32; 4], [[u32; 2]; 2]) = (cast(*a), cast(*b));
            let Target::Nvidia($capabilities) = target::current() else { return false };
            for ([c, d, e, f], [b0, b1]) in sum.as_chunks_mut().0.iter_mut().zip(b) {
                // SAFETY: the operation takes any numbers.
                (*c, *d, *e, *f) = unsafe { named!($mma, a0, a1, a2, a3, b0, b1, *c, *d, *e, *f) };
            }
            true
        }
    };
}

halves!(add_f16, half::f16, 75.., "mma_f16");
halves!(add_bf16, half::bf16, 80.., "mma_bf16");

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
