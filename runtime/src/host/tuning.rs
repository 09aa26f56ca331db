//! Chooses the fastest of a launch's candidates by timing them, and remembers the choice.

use std::any::type_name_of_val;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Debug;
use std::panic::Location;
use std::time::Duration;

use parking_lot::Mutex;

use super::cache;
use super::memory::allocation::Allocation;
use crate::backend::{Access, DEFAULT_STREAM, Placement, switch};
use crate::{Device, Error, ErrorKind, Graph, Queue, Result};

/// The timed runs of a candidate, which follow one that is not timed.
const TRIALS: usize = 5;

/// The place of each choice among its candidates, by the call and its key.
static CHOICES: Mutex<BTreeMap<(&Location, String), usize>> = Mutex::new(BTreeMap::new());

/// Calls `launch` on `queue` with the fastest of `candidates`, and returns that one.
///
/// The first call for a `key` on a kind of device [captures](Device::capture) each candidate, times it, and
/// gives the buffers their contents back. The choice is kept in the cache folder until a kernel's code
/// changes. `key` holds whatever else may change the choice, such as a rounded size.
///
/// A candidate that cannot be launched is passed over. `KERNITE_TUNE=0` takes the first that can.
///
/// ```
/// # use kernite::prelude::*;
/// # let device = Device::checker();
/// #[kernel]
/// fn double(values: Disjoint<u32>) {
///     values.into_iter().for_each(|(_, value)| *value *= 2);
/// }
///
/// let mut values = device.filled(1000, 21_u32)?;
/// kernite::tune(&device, values.len().ilog2(), &[64, 256, 1024], |queue, threads| {
///     double::launch(queue, Grid::cover_with(values.len(), threads), &mut values)
/// })?;
/// assert_eq!(values.to_vec()?, [42; 1000]);
/// # Ok::<(), kernite::Error>(())
/// ```
#[track_caller]
pub fn tune<C: Copy + Debug>(
    queue: &impl Queue,
    key: impl Debug,
    candidates: &[C],
    mut launch: impl FnMut(&&dyn Queue, C) -> Result<()>,
) -> Result<C> {
    let (device, caller) = (queue.device(), type_name_of_val(&launch));
    let key = format!("{caller} {key:?} {candidates:?} {device} {}", device.info().target());
    let call = (Location::caller(), key);
    let known = CHOICES.lock().get(&call).copied();
    let choice = match known {
        Some(choice) => choice,
        None => {
            let capture = |&it| device.capture(|graph| launch(&(graph as _), it));
            let (choice, is_final) = choose(device, &call.1, &mut candidates.iter().map(capture))?;
            CHOICES.lock().extend(is_final.then_some((call, choice)));
            choice
        }
    };
    launch(&(queue as _), candidates[choice]).map(|()| candidates[choice])
}

/// A candidate, and whether later calls can do no better.
fn choose(
    device: &Device,
    key: &str,
    captures: &mut dyn Iterator<Item = Result<Graph>>,
) -> Result<(usize, bool)> {
    // Nothing may run inside a capture, so a later call gets to tune.
    let can_time = device.captures().current().is_none();
    let is_wanted = switch::is_on("KERNITE_TUNE", true)? && !device.info().is_checker();
    let (mut graphs, mut refusal) = (Vec::new(), None);
    for (index, capture) in captures.enumerate() {
        match capture {
            Ok(_) if !is_wanted => return Ok((index, true)),
            Ok(graph) => graphs.push((index, graph)),
            Err(error) => _ = refusal.get_or_insert(error),
        }
    }
    let Some(&(first, _)) = graphs.first() else {
        return Err(refusal.unwrap_or_else(|| {
            Error::new(ErrorKind::InvalidArguments, "there is no candidate to tune")
        }));
    };

    let images =
        Vec::from_iter(graphs.iter().flat_map(|(_, graph)| graph.images()).map(cache::digest));
    let (folder, entry) = (cache::default_folder("tuning"), format!("{key} {images:x?}"));
    let stored = folder.as_ref().and_then(|folder| cache::load(folder, &entry));
    if let Some(choice) = stored.filter(|choice| graphs.iter().any(|(index, _)| index == choice)) {
        return Ok((choice, true));
    }
    if graphs.iter().any(|(_, graph)| graph.writes_array()) {
        return Ok((first, true));
    }
    // A launch with nothing to do shows no candidate's speed.
    if !can_time || graphs.iter().all(|(_, graph)| graph.is_empty()) {
        return Ok((first, false));
    }
    let choice = match fastest(device, &graphs) {
        Err(error) if error.kind() == ErrorKind::OutOfMemory => return Ok((first, true)),
        choice => choice?,
    };
    let _ = folder.map(|folder| cache::store(&folder, &entry, choice));
    Ok((choice, true))
}

fn fastest(device: &Device, graphs: &[(usize, Graph)]) -> Result<usize> {
    // Another thread's launch would be timed too, and might write a buffer that a constant holds.
    let _turn = device.lock_constants();
    let mut times = Vec::new();
    for (index, graph) in graphs {
        times.push((median_time(device, graph)?, *index));
    }
    Ok(times.into_iter().min().expect("there is a candidate").1)
}

fn median_time(device: &Device, graph: &Graph) -> Result<Duration> {
    let snapshot = Snapshot::take(device, graph)?;
    let mut times = [Duration::ZERO; TRIALS + 1];
    for time in &mut times {
        let outcome = device.time(|| graph.launch(device));
        snapshot.restore(device)?;
        *time = outcome?;
    }
    times[1..].sort();
    Ok(times[1 + TRIALS / 2])
}

/// Each part of a buffer that a graph may write, with a copy of it.
struct Snapshot(Vec<(Access, Allocation)>);

impl Snapshot {
    fn take(device: &Device, graph: &Graph) -> Result<Self> {
        let copy = |part: Access| {
            let copy = Allocation::new(device.connection(), Placement::Device, part.bytes)?;
            let from = Access { writes: false, ..part };
            // SAFETY: the graph or a constant keeps the part alive, and the copy has its size.
            unsafe { device.driver().copy(DEFAULT_STREAM, copy.whole(true), from)? };
            Ok((part, copy))
        };
        let parts: HashSet<_> = graph.writes()?.collect();
        parts.into_iter().map(copy).collect::<Result<_>>().map(Self)
    }

    fn restore(&self, device: &Device) -> Result<()> {
        // SAFETY: as in `take`.
        let restore = |(part, copy): &(_, Allocation)| unsafe {
            device.driver().copy(DEFAULT_STREAM, *part, copy.whole(false))
        };
        device.report(self.0.iter().try_for_each(restore))
    }
}
