//! The loops over lanes that instructions are made of.

use std::array;

use super::{Action, Outcome};
use crate::machine::{Lanes, Source, WARP, each_lane};
use crate::types::Type;

pub fn step(run: impl Fn(&mut Lanes<'_, '_, '_>) -> Outcome<()> + Send + Sync + 'static) -> Action {
    Action::Step(Box::new(run))
}

/// Runs `f` on the idle lanes too, unless few are running.
pub fn vector<const N: usize>(
    result: u32,
    sources: [Source; N],
    f: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
) -> Action {
    step(move |lanes| {
        if lanes.is_sparse() {
            for lane in each_lane(lanes.mask) {
                lanes.registers[result as usize][lane] =
                    f(array::from_fn(|n| lanes.read(sources[n])[lane]));
            }
        } else {
            let (rows, mut values) =
                (array::from_fn::<_, N, _>(|n| lanes.read(sources[n])), [0; WARP]);
            for (lane, value) in values.iter_mut().enumerate() {
                *value = f(array::from_fn(|n| rows[n][lane]));
            }
            lanes.write(result, &values);
        }
        Ok(())
    })
}

/// Runs `f` a lane at a time.
pub fn scalar<const N: usize, const M: usize>(
    results: [u32; M],
    sources: [Source; N],
    f: impl Fn([u64; N]) -> [u64; M] + Send + Sync + 'static,
) -> Action {
    step(move |lanes| {
        for lane in each_lane(lanes.mask) {
            let values = f(array::from_fn(|n| lanes.read(sources[n])[lane]));
            for (row, value) in results.into_iter().zip(values) {
                lanes.registers[row as usize][lane] = value;
            }
        }
        Ok(())
    })
}

/// Applies `f` to each element, if the type is a pair.
#[inline]
pub fn elementwise<const N: usize>(ty: Type, values: [u64; N], f: impl Fn([u64; N]) -> u64) -> u64 {
    if ty.is_pair {
        [0, 16]
            .into_iter()
            .fold(0, |pair, shift| pair | (f(values.map(|it| it >> shift)) & 0xffff) << shift)
    } else {
        f(values)
    }
}
