//! Which pairs of P and Q get a kernel of their own.
//!
//! Unless a list ends in [`NoOthers`], a pair without its own goes through a kernel with run-time
//! sizes, which is slower. In 3D there are five of those, for P up to 4, 6, 8, 12 and 16. Each
//! operation that a program calls is compiled for each pair, so a program that knows its sizes
//! builds fastest with just those: `Pair<7, 8>`, or `Pair<7, 8, Pair<2, 8>>` for two.

use std::marker::PhantomData;

pub(crate) use self::sealed::{Dispatch, Job};
use crate::{Error, Result};

/// A list of pairs: [`Pair`]s that end in [`RunTime`] or [`NoOthers`].
pub trait Tuning: Dispatch {}

/// No pair is tuned.
#[derive(Debug)]
pub struct RunTime;

/// Any other pair is an error, so no kernel with run-time sizes is built.
#[derive(Debug)]
pub struct NoOthers;

/// `P` nodes with `Q` points are tuned, and so are the `Others`.
#[derive(Debug)]
pub struct Pair<const P: usize, const Q: usize, Others = RunTime>(PhantomData<Others>);

macro_rules! pairs {
    ($others:ty;) => { $others };
    ($others:ty; ($p:literal, $q:literal) $($rest:tt)*) => { Pair<$p, $q, pairs!($others; $($rest)*)> };
}

/// Degrees 1 to 8 with Q = P, and the `Others`.
pub type SamePoints<Others = RunTime> =
    pairs!(Others; (2, 2) (3, 3) (4, 4) (5, 5) (6, 6) (7, 7) (8, 8) (9, 9));

/// Degrees 1 to 8 with Q = P + 1, and the `Others`.
pub type OneMorePoint<Others = RunTime> =
    pairs!(Others; (2, 3) (3, 4) (4, 5) (5, 6) (6, 7) (7, 8) (8, 9) (9, 10));

/// Degrees 1 to 8 with Q = P or Q = P + 1, and the pairs (6, 8) and (8, 10).
pub type Usual = SamePoints<OneMorePoint<pairs!(RunTime; (6, 8) (8, 10))>>;

impl Tuning for RunTime {}

impl Tuning for NoOthers {}

impl<const P: usize, const Q: usize, Others: Tuning> Tuning for Pair<P, Q, Others> {}

mod sealed {
    use crate::Result;

    /// A launch that waits to be told which of its two kernels to use.
    pub trait Job {
        fn tuned<const P: usize, const Q: usize>(self) -> Result<()>;

        /// `p` is from `LEAST` to `MOST`.
        fn untuned<const LEAST: usize, const MOST: usize>(self, p: usize, q: usize) -> Result<()>;
    }

    pub trait Dispatch: 'static {
        fn dispatch<const DIM: usize>(p: usize, q: usize, job: impl Job) -> Result<()>;
    }
}

impl Dispatch for RunTime {
    fn dispatch<const DIM: usize>(p: usize, q: usize, job: impl Job) -> Result<()> {
        // A line is padded to its class's bound. Each class is a kernel, so only 3D has several.
        if const { DIM == 3 } {
            match p {
                ..=4 => job.untuned::<1, 4>(p, q),
                5..=6 => job.untuned::<5, 6>(p, q),
                7..=8 => job.untuned::<7, 8>(p, q),
                9..=12 => job.untuned::<9, 12>(p, q),
                _ => job.untuned::<13, 16>(p, q),
            }
        } else {
            job.untuned::<1, 16>(p, q)
        }
    }
}

impl Dispatch for NoOthers {
    fn dispatch<const DIM: usize>(p: usize, q: usize, _: impl Job) -> Result<()> {
        Err(Error::Size(format!("no kernel was built for P = {p} and Q = {q}")))
    }
}

impl<const P: usize, const Q: usize, Others: Tuning> Dispatch for Pair<P, Q, Others> {
    fn dispatch<const DIM: usize>(p: usize, q: usize, job: impl Job) -> Result<()> {
        const {
            let sizes = 0 < P && P <= crate::MAX_SIZE && 0 < Q && Q <= crate::MAX_SIZE;
            assert!(sizes, "P and Q are from 1 to 16");
        }
        if (p, q) == (P, Q) { job.tuned::<P, Q>() } else { Others::dispatch::<DIM>(p, q, job) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Expect {
        sizes: (usize, usize),
        is_tuned: bool,
    }

    impl Job for Expect {
        fn tuned<const P: usize, const Q: usize>(self) -> Result<()> {
            assert_eq!(((P, Q), true), (self.sizes, self.is_tuned));
            Ok(())
        }

        fn untuned<const LEAST: usize, const MOST: usize>(self, p: usize, q: usize) -> Result<()> {
            assert_eq!(((p, q), false), (self.sizes, self.is_tuned));
            Ok(())
        }
    }

    #[test]
    fn a_closed_list_refuses_other_pairs() {
        let run = |p, q| {
            Pair::<3, 4, NoOthers>::dispatch::<3>(p, q, Expect { sizes: (p, q), is_tuned: true })
        };
        assert!(matches!((run(3, 4), run(3, 5)), (Ok(()), Err(Error::Size(_)))));
    }

    #[test]
    fn the_usual_pairs_are_tuned_and_no_others() -> Result<()> {
        for (p, q) in (2..=16).flat_map(|p| (1..=16).map(move |q| (p, q))) {
            let is_tuned = p <= 9 && (q == p || q == p + 1) || [(6, 8), (8, 10)].contains(&(p, q));
            Usual::dispatch::<3>(p, q, Expect { sizes: (p, q), is_tuned })?;
        }
        Ok(())
    }
}
