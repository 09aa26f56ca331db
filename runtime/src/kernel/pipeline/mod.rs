//! One warpgroup fetches tiles into stages of shared memory, while the others work on earlier ones.
//!
//! On Hopper the copy engine (TMA) moves the tiles, and the stages have `mbarrier`s. Elsewhere the threads
//! copy them, and count with atomics.
//!
//! ```
//! # use kernite::prelude::*;
//! # let device = Device::cpu();
//! use kernite::pipeline::{self, Outbox, Pipeline, Stage};
//! use kernite::{TensorMap, TensorMapMut};
//!
//! type Stages = (Stage<f32, 8, 16>, Stage<f32, 16, 8>);
//!
//! #[kernel(block = 256)]
//! fn transpose(from: TensorMap<f32, 8, 16>, to: TensorMapMut<f32, 16, 8>) {
//!     let (inputs, outputs) = block::carve_shared::<Stages>([2, 2]);
//!     let tops = (0..from.rows()).step_by(8);
//!     pipeline::run(
//!         Pipeline::new(inputs),
//!         |_, sender| tops.clone().for_each(|top| sender.load(from, (top, 0))),
//!         |group, receiver| {
//!             let mut outbox = Outbox::new(group, to, outputs);
//!             let (row, column) = (group.rank() / 16, group.rank() % 16);
//!             for top in tops.clone() {
//!                 let value = receiver.wait()[(row, column)].get();
//!                 outbox.send((0, top), |tile| tile[(column, row)].set(value));
//!             }
//!         },
//!     );
//! }
//!
//! let from = device.upload(&Vec::from_iter((0..80).map(|i| i as f32)))?;
//! let mut to = device.zeroed(80)?;
//! let grid = Grid::new(1, 256).shared_bytes(block::carved_bytes::<Stages>([2, 2]));
//! transpose::launch(&device, grid, from.matrix(20, 4)?, to.matrix_mut(4, 20)?)?;
//! assert_eq!(to.to_vec()?[..3], [0.0, 4.0, 8.0]);
//! # Ok::<(), kernite::Error>(())
//! ```

mod barrier;
mod ends;
mod outbox;
mod ring;

pub use self::ends::{Full, Receiver, Sender};
pub use self::outbox::Outbox;
use self::ring::Ring;
use super::shared_tile::own_address;
use super::tensor_map::has_engine;
use super::warpgroup::take_roles;
use crate::warpgroup::Warpgroup;
use crate::{Pod, Shareable, SharedTile};

/// The most stages of a pipeline.
pub const MAX_STAGES: usize = 16;

/// Room for a [`SharedTile`], which only a [`Pipeline`] or an [`Outbox`] can open.
#[derive(Debug)]
#[repr(transparent)]
pub struct Stage<T, const ROWS: usize, const COLUMNS: usize>(SharedTile<T, ROWS, COLUMNS>);

// SAFETY: so is the tile.
unsafe impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Shareable for Stage<T, ROWS, COLUMNS> {
    const MAY_HOLD_ATOMICS: bool = false;
    const CHECK_SIZE: () = SharedTile::<T, ROWS, COLUMNS>::CHECK_SIZE;
}

/// Stages that the producer fills in turn, for [`run`].
#[derive(Debug)]
pub struct Pipeline<'s, T, const ROWS: usize, const COLUMNS: usize> {
    stages: &'s [Stage<T, ROWS, COLUMNS>],
    is_multicast: bool,
}

impl<'s, T: Pod, const ROWS: usize, const COLUMNS: usize> Pipeline<'s, T, ROWS, COLUMNS> {
    /// # Panics
    ///
    /// If there are no stages, or more than [`MAX_STAGES`].
    #[inline(always)]
    #[track_caller]
    pub fn new(stages: &'s [Stage<T, ROWS, COLUMNS>]) -> Self {
        assert!((1..=MAX_STAGES).contains(&stages.len()), "a pipeline has 1 to 16 stages");
        if has_engine() {
            own_address(stages[0].0.start());
        }
        Self { stages, is_multicast: false }
    }

    /// A pipeline for which all blocks of the [cluster](crate::cluster) load the same tiles, in the same order.
    ///
    /// Each then fetches a part for all. If their corners differ, [`run`] panics at its end.
    #[inline(always)]
    #[track_caller]
    pub fn multicast(stages: &'s [Stage<T, ROWS, COLUMNS>]) -> Self {
        Self { is_multicast: true, ..Self::new(stages) }
    }
}

/// A [`Pipeline`], or a tuple of up to four. The trait is sealed.
pub trait Pipelines: sealed::Open {
    /// A [`Sender`] for each.
    type Senders<'p>
    where
        Self: 'p;
    /// A [`Receiver`] for each.
    type Receivers<'p>
    where
        Self: 'p;

    #[doc(hidden)]
    fn __produce<'p>(
        &'p self,
        rings: &'p Self::Rings,
        group: Warpgroup<'p>,
        producer: impl FnOnce(Warpgroup<'p>, &mut Self::Senders<'p>),
    );

    #[doc(hidden)]
    fn __consume<'p>(
        &'p self,
        rings: &'p Self::Rings,
        group: Warpgroup<'p>,
        consumer: impl FnOnce(Warpgroup<'p>, &mut Self::Receivers<'p>),
    );
}

mod sealed {
    pub trait Open {
        type Rings: AsRef<[super::Ring]>;

        fn open(&self) -> Self::Rings;
    }
}

/// Runs `producer` in the block's first warpgroup and `consumer` in each other, and waits for all.
///
/// The block must be two or more whole warpgroups, and all its threads must call this. The build refuses a
/// barrier of the block or the cluster in either closure. If one role faults, the other ends at its next wait.
///
/// On `sm_90a` the producer keeps 32 or 40 registers for each thread, and the consumers get the rest.
/// That needs `block = …` on the kernel.
#[inline(always)]
#[track_caller]
pub fn run<P: Pipelines>(
    pipelines: P,
    producer: impl for<'p> FnOnce(Warpgroup<'p>, &mut P::Senders<'p>),
    consumer: impl for<'p> FnOnce(Warpgroup<'p>, &mut P::Receivers<'p>),
) {
    let rings = pipelines.open();
    take_roles(
        rings.as_ref().iter().any(Ring::is_shared),
        Some(
            #[inline(always)]
            |group: Warpgroup<'_>| pipelines.__produce(&rings, group, producer),
        ),
        #[inline(always)]
        |group| pipelines.__consume(&rings, group, consumer),
    );
    for ring in rings.as_ref() {
        crate::hint::unroll_fully();
        ring.close();
    }
}

macro_rules! pipelines {
    ($($number:literal $name:ident $type:ident $rows:ident $columns:ident),*) => {
        #[allow(unused_parens)]
        impl<$($type: Pod, const $rows: usize, const $columns: usize),*> sealed::Open
            for ($(Pipeline<'_, $type, $rows, $columns>),*)
        {
            type Rings = [Ring; [$($number),*].len()];

            #[inline(always)]
            fn open(&self) -> Self::Rings {
                let ($($name),*) = self;
                [$(Ring::open::<$number>($name.stages.len(), $name.is_multicast)),*]
            }
        }

        #[allow(unused_parens)]
        impl<$($type: Pod, const $rows: usize, const $columns: usize),*> Pipelines
            for ($(Pipeline<'_, $type, $rows, $columns>),*)
        {
            type Senders<'p> = ($(Sender<'p, $type, $rows, $columns>),*) where Self: 'p;
            type Receivers<'p> = ($(Receiver<'p, $type, $rows, $columns>),*) where Self: 'p;

            pipelines!(@ __produce Senders Sender $($number $name)*);
            pipelines!(@ __consume Receivers Receiver $($number $name)*);
        }
    };
    (@ $method:ident $ends:ident $end:ident $($number:literal $name:ident)*) => {
        #[inline(always)]
        #[track_caller]
        fn $method<'p>(
            &'p self,
            rings: &'p Self::Rings,
            group: Warpgroup<'p>,
            role: impl FnOnce(Warpgroup<'p>, &mut Self::$ends<'p>),
        ) {
            let ($($name),*) = self;
            let mut ends = ($($end::new(group, &rings[$number], $name.stages)),*);
            role(group, &mut ends);
            let ($($name),*) = ends;
            $($name.finish();)*
        }
    };
}

pipelines!(0 a A AR AC);
pipelines!(0 a A AR AC, 1 b B BR BC);
pipelines!(0 a A AR AC, 1 b B BR BC, 2 c C CR CC);
pipelines!(0 a A AR AC, 1 b B BR BC, 2 c C CR CC, 3 d D DR DC);
