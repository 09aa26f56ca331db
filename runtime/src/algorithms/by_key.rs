//! A reduction of each run of equal keys, as a scan that counts the runs and restarts at each.

use super::lanes::{join, scan_lanes, window};
use super::prefix::{self, Pass, Tree};
use super::staging::{self, Staged};
use super::tuning::{self, THREADS};
use super::{Element, Sendable, check_len, trimmed, wait_for};
use crate::hint::unroll_fully;
use crate::prelude::*;
use crate::{Pod, Queue, Result};

/// Waits for the first key of each run of equal `keys`, and for its `values`, combined.
pub fn reduce_by_key<K: Element + PartialEq, V: Element>(
    queue: &impl Queue,
    keys: &DeviceSlice<K>,
    values: &DeviceSlice<V>,
    combine: impl Fn(V, V) -> V + Sendable,
) -> Result<(Buffer<K>, Buffer<V>)> {
    let (mut firsts, mut totals) = (queue.scratch(keys.len())?, queue.scratch(keys.len())?);
    let count = wait_for(queue, |count| {
        reduce_by_key_into(queue, keys, values, &mut firsts, &mut totals, count, combine)
    })?;
    Ok((trimmed(queue, firsts, count)?, trimmed(queue, totals, count)?))
}

/// Like [`reduce_by_key`], into the start of `firsts` and `totals`, which are as long as `keys`.
///
/// `count` has one element, for the number of runs.
pub fn reduce_by_key_into<K: Element + PartialEq, V: Element, F: Fn(V, V) -> V + Sendable>(
    queue: &impl Queue,
    keys: &DeviceSlice<K>,
    values: &DeviceSlice<V>,
    firsts: &mut DeviceSlice<K>,
    totals: &mut DeviceSlice<V>,
    count: &mut DeviceSlice<usize>,
    combine: F,
) -> Result<()> {
    check_len("values", values.len(), keys.len())?;
    check_len("firsts", firsts.len(), keys.len())?;
    check_len("totals", totals.len(), keys.len())?;
    check_len("count", count.len(), 1)?;
    if keys.is_empty() {
        return queue.zero(count);
    }
    let shape = tuning::by_key::<K, V>();
    prefix::run::<(usize, V), _>(queue, keys.len().div_ceil(shape.tile()), |grid, tree, pass| {
        let grid = grid.shared_bytes(staging::bytes::<K>(shape) + staging::bytes::<V>(shape));
        reduce_runs::<K, V, F>::launch(
            queue, grid, keys, values, firsts, totals, count, tree, pass, combine,
        )
    })
}

#[kernel(block = THREADS, min_blocks = tuning::by_key_blocks::<K, V>())]
fn reduce_runs<K: Pod + PartialEq, V: Pod, F: Fn(V, V) -> V>(
    keys: &[K],
    values: &[V],
    firsts: &[Slot<K>],
    totals: &[Slot<V>],
    runs: &[Slot<usize>],
    tree: &[AtomicU64],
    pass: Pass,
    combine: F,
) {
    let (shape, tree) = (const { tuning::by_key::<K, V>() }, Tree::new(tree, pass));
    let own_keys = Staged::<K>::new(shape, 0);
    let own_values = Staged::<V>::new(shape, staging::bytes::<K>(shape));
    // A stretch has the number of runs that begin in it, and its part of the last run.
    let extend = |(earlier, left): (usize, V), (later, right): (usize, V)| {
        (earlier.wrapping_add(later), if later == 0 { combine(left, right) } else { right })
    };
    for tile in tree.own_tiles() {
        let start = shape.start(tile);
        own_keys.fetch(keys, start);
        own_values.fetch(values, start);
        let (count, earlier) = (shape.count(start, keys.len()), keys.get(start.wrapping_sub(1)));
        let (own, earlier) = (own_keys.own(count), earlier.copied());
        staging::arrive();

        let (mut heads, mut key, mut total) = (0_u32, own_keys.before_first(earlier), V::zeroed());
        let items = (own_keys.items(), own_values.items());
        for n in 0..shape.items() {
            unroll_fully();
            if (n as u32) < own {
                let is_head = key != Some(items.0[n]);
                heads |= u32::from(is_head) << n;
                total = join((n > 0 && !is_head).then_some(total), items.1[n], &combine);
            }
            key = Some(items.0[n]);
        }
        let stretch = (heads.count_ones() as usize, total);
        let (within, (all, last)) = scan_lanes(stretch, count.div_ceil(shape.items()), extend);
        let opens_with_head = warp::any(warp::lane() == 0 && heads & 1 == 1);

        // Each head moves to the start of the span, beside this warp's part of the run that it ends.
        let gather = || {
            // Unless the tests are hidden thus, the compiler keeps each from the first pass in a register.
            let (heads, own) = warp::shuffle((heads, own), warp::lane());
            let (keys, values) = (own_keys.items(), own_values.items());
            let (mut next, mut total) = within.map_or((0, V::zeroed()), |it| (it.0 as u32, it.1));
            let joins = !heads & !(u64::MAX << own.min(32)) as u32 & !u32::from(within.is_none());
            warp::sync();
            for n in 0..shape.items() {
                unroll_fully();
                if heads >> n & 1 == 1 {
                    own_keys.set(next, keys[n]);
                    own_values.set(next, total);
                    next = next.wrapping_add(1);
                }
                total = join((joins >> n & 1 == 1).then_some(total), values[n], &combine);
            }
        };
        let Some(before) = tree.before_warp(tile, ((all, last), count > 0), extend, gather) else {
            continue;
        };
        let all = if count > 0 { all } else { 0 };
        let earlier = before.map_or(0, |it| it.0);
        own_keys.copy_out(0, window(firsts, earlier, all));
        own_values.copy_out(1, window(totals, earlier, all.saturating_sub(1)));
        if warp::lane() == 0 {
            // The first head ends a run that began in an earlier span.
            if let Some((_, left)) = before.filter(|_| all > 0) {
                let right = (!opens_with_head).then(|| own_values.cells[0].get());
                totals[earlier - 1].set(right.map_or(left, |right| combine(left, right)));
            }
            if count > 0 && start + count == keys.len() {
                let (all, last) = join(before, (all, last), extend);
                runs[0].set(all);
                totals[all - 1].set(last);
            }
        }
        warp::sync();
    }
}
