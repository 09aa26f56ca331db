//! A product that is in flight.

use core::fmt;
use core::mem::ManuallyDrop;

use super::element::Sum;
use super::factor::{Factor, STEP};
use super::group::{Meeting, is_hopper};
use super::hopper::{self, Descriptors};
use super::{Accumulator, Element, Left, Right, Warpgroup, portable};
use crate::target::{self, Target};

/// Sums that the tensor cores are working on, with the factors `L` and `R` that they are reading.
///
/// Only a wait gives the sums back, and lets go of the factors. A drop waits too.
#[must_use = "`wait` gives the sums"]
pub struct Product<'r, S: Sum, const COLUMNS: usize, L: Factor, R: Factor> {
    group: Warpgroup<'r>,
    sums: Accumulator<S, COLUMNS>,
    factors: (L, R),
    /// Of the factors at the start, on the CPU.
    digest: u64,
}

struct Shape<T, const DEPTH: usize, const COLUMNS: usize>(T);

impl<T: Element, const DEPTH: usize, const COLUMNS: usize> Shape<T, DEPTH, COLUMNS> {
    /// Each method that the user calls evaluates this, as rustc names only that method's caller.
    const CHECK: () = {
        let _ = Accumulator::<T::Sum, COLUMNS>::HELD;
        assert!(
            DEPTH > 0 && (DEPTH * size_of::<T>()).is_multiple_of(STEP),
            "the depth of a product is a multiple of 32 bytes"
        );
    };
}

impl<'r> Warpgroup<'r> {
    /// Starts `left × right`.
    #[inline(always)]
    #[track_caller]
    pub fn multiply<T: Element, const DEPTH: usize, const COLUMNS: usize, L, R>(
        self,
        left: L,
        right: R,
    ) -> Product<'r, T::Sum, COLUMNS, L, R>
    where
        L: Left<T, DEPTH>,
        R: Right<T, DEPTH, COLUMNS>,
    {
        let () = Shape::<T, DEPTH, COLUMNS>::CHECK;
        self.start::<T, DEPTH, COLUMNS, true, L, R>(Accumulator::zero(), left, right)
    }

    /// Starts `sums + left × right`.
    #[inline(always)]
    #[track_caller]
    pub fn multiply_add<T: Element, const DEPTH: usize, const COLUMNS: usize, L, R>(
        self,
        left: L,
        right: R,
        sums: Accumulator<T::Sum, COLUMNS>,
    ) -> Product<'r, T::Sum, COLUMNS, L, R>
    where
        L: Left<T, DEPTH>,
        R: Right<T, DEPTH, COLUMNS>,
    {
        let () = Shape::<T, DEPTH, COLUMNS>::CHECK;
        self.start::<T, DEPTH, COLUMNS, false, L, R>(sums, left, right)
    }

    #[inline(always)]
    #[track_caller]
    fn start<T: Element, const DEPTH: usize, const COLUMNS: usize, const IS_FIRST: bool, L, R>(
        self,
        mut sums: Accumulator<T::Sum, COLUMNS>,
        left: L,
        right: R,
    ) -> Product<'r, T::Sum, COLUMNS, L, R>
    where
        L: Left<T, DEPTH>,
        R: Right<T, DEPTH, COLUMNS>,
    {
        let (sources, mut digest) = ((left.source(), right.source()), 0);
        if is_hopper() {
            let descriptors = (Descriptors::new(sources.0), Descriptors::new(sources.1));
            self.agree(Meeting::Product);
            // SAFETY: all threads have agreed, and the types give the sizes.
            unsafe { hopper::start::<T, DEPTH, COLUMNS, IS_FIRST, L, R>(&mut sums.0, descriptors) };
        } else {
            self.agree(Meeting::Product);
            if target::current() == Target::Cpu {
                digest = portable::digest(sources.into());
            }
            // SAFETY: the types give the sizes.
            unsafe { portable::add::<T, DEPTH, COLUMNS, L, R>(&mut sums.0, sources) };
        }
        Product { group: self, sums, factors: (left, right), digest }
    }
}

impl<'r, S: Sum, const COLUMNS: usize, L: Factor, R: Factor> Product<'r, S, COLUMNS, L, R> {
    /// Waits for the sums.
    #[inline(always)]
    #[track_caller]
    pub fn wait(self) -> Accumulator<S, COLUMNS> {
        self.finish::<false>()
    }

    /// Starts to add `left × right` too, and then waits until it can let go of its earlier factors.
    ///
    /// The tensor cores so stay busy. That takes a pipeline of at least two stages.
    #[inline(always)]
    #[track_caller]
    pub fn then<T: Element<Sum = S>, const DEPTH: usize, NextL, NextR>(
        self,
        left: NextL,
        right: NextR,
    ) -> Product<'r, S, COLUMNS, NextL, NextR>
    where
        NextL: Left<T, DEPTH>,
        NextR: Right<T, DEPTH, COLUMNS>,
    {
        let () = Shape::<T, DEPTH, COLUMNS>::CHECK;
        let (group, sums, factors, digest) = self.into_parts();
        let mut next = group.multiply_add(left, right, sums);
        await_factors::<_, _, true, _, _>(&mut next.sums, &factors, digest);
        factors.0.release();
        factors.1.release();
        next
    }

    /// Starts another product, as [`multiply_add`](Warpgroup::multiply_add) does, and then waits for this one only.
    ///
    /// The threads can so work on these sums while the tensor cores work on the others.
    #[inline(always)]
    #[track_caller]
    pub fn wait_behind<T: Element, const DEPTH: usize, const OTHER: usize, NextL, NextR>(
        self,
        left: NextL,
        right: NextR,
        sums: Accumulator<T::Sum, OTHER>,
    ) -> (Accumulator<S, COLUMNS>, Product<'r, T::Sum, OTHER, NextL, NextR>)
    where
        NextL: Left<T, DEPTH>,
        NextR: Right<T, DEPTH, OTHER>,
    {
        let () = Shape::<T, DEPTH, OTHER>::CHECK;
        let other = self.group.multiply_add(left, right, sums);
        (self.finish::<true>(), other)
    }

    #[inline(always)]
    #[track_caller]
    fn finish<const IS_BEHIND: bool>(self) -> Accumulator<S, COLUMNS> {
        let (_, mut sums, factors, digest) = self.into_parts();
        await_factors::<_, _, IS_BEHIND, _, _>(&mut sums, &factors, digest);
        factors.0.release();
        factors.1.release();
        sums
    }

    #[inline(always)]
    fn into_parts(self) -> (Warpgroup<'r>, Accumulator<S, COLUMNS>, (L, R), u64) {
        let whole = ManuallyDrop::new(self);
        // SAFETY: the whole is not used again.
        let factors = unsafe { (&raw const whole.factors).read() };
        (whole.group, Accumulator(whole.sums.0), factors, whole.digest)
    }
}

/// Waits until the product that reads `factors` is done.
#[inline(always)]
#[track_caller]
fn await_factors<S: Sum, const COLUMNS: usize, const IS_BEHIND: bool, L: Factor, R: Factor>(
    sums: &mut Accumulator<S, COLUMNS>,
    (left, right): &(L, R),
    digest: u64,
) {
    if is_hopper() {
        // SAFETY: the threads of a warpgroup make the same calls.
        unsafe { hopper::wait::<S, COLUMNS, IS_BEHIND>(&mut sums.0) };
    } else if target::current() == Target::Cpu {
        assert!(
            portable::digest([left.source(), right.source()]) == digest,
            "a tile was written while a product was reading it; `wait` for that first"
        );
    }
}

impl<S: Sum, const COLUMNS: usize, L: Factor, R: Factor> Drop for Product<'_, S, COLUMNS, L, R> {
    #[inline(always)]
    fn drop(&mut self) {
        await_factors::<_, _, false, _, _>(&mut self.sums, &self.factors, self.digest);
    }
}

impl<S: Sum, const COLUMNS: usize, L: Factor, R: Factor> fmt::Debug
    for Product<'_, S, COLUMNS, L, R>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Product").finish_non_exhaustive()
    }
}
