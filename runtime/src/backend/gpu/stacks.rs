//! Raises the driver's limit on stacks for the launches that need that, and lowers it after them.
//!
//! NVIDIA's driver reserves the limit for every thread that the GPU can hold, and never lowers it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Gpu;
use super::api::LIMIT_STACK_SIZE;
use super::context::{Context, call};
use crate::{DeviceInfo, Result};

/// A change takes milliseconds, so a stack that is needed more often than this is kept.
const RARE: Duration = Duration::from_secs(1);

/// When to give back a stack.
#[derive(Clone, Copy, PartialEq)]
pub enum Release {
    /// If the device is idle, and seldom needs the stack.
    Rare,
    Idle,
    /// After waiting for the device.
    Now,
}

/// One device's hold on the limit, which all devices and libraries on its GPU share.
pub struct StackReservation {
    pub limit: Arc<Mutex<Limit>>,
    bytes: usize,
    last_use: Option<Instant>,
    is_frequent: bool,
}

#[derive(Default)]
pub struct Limit {
    pub changes: u64,
    reserved: Vec<usize>,
    /// What Kernite last set, and what the limit was without that.
    own: usize,
    others: usize,
}

impl StackReservation {
    pub fn new(gpu: &DeviceInfo) -> Self {
        static LIMITS: Mutex<Vec<(String, Arc<Mutex<Limit>>)>> = Mutex::new(Vec::new());
        let (mut limits, id) = (LIMITS.lock(), gpu.id());
        let known = limits.iter().position(|(known, _)| *known == id).unwrap_or_else(|| {
            limits.push((id, Arc::default()));
            limits.len() - 1
        });
        Self { limit: limits[known].1.clone(), bytes: 0, last_use: None, is_frequent: false }
    }

    /// Has the limit be at least `bytes`, until the reservation is released.
    #[cold]
    pub fn raise(&mut self, context: &Context, bytes: usize) -> Result<()> {
        self.is_frequent = self.last_use.is_some_and(|last| last.elapsed() < RARE);
        let raised = self.change(context, bytes.max(self.bytes));
        self.last_use = Some(Instant::now());
        raised.map_err(|error| {
            error.context(format_args!(
                "cannot give each of the GPU's threads {bytes} bytes of stack"
            ))
        })
    }

    /// The launches that needed the stack must be done.
    pub fn release(&mut self, context: &Context) -> Result<()> {
        if self.bytes == 0 { Ok(()) } else { self.change(context, 0) }
    }

    fn change(&mut self, context: &Context, bytes: usize) -> Result<()> {
        let (mut limit, mut current) = (self.limit.lock(), 0);
        // SAFETY: the pointer is valid.
        unsafe { call!(context, limit(&mut current, LIMIT_STACK_SIZE))? };
        let found = current;
        if found != limit.own {
            limit.others = found;
        }
        let mut reserved = limit.reserved.clone();
        reserved.iter().position(|&it| it == self.bytes).map(|own| reserved.swap_remove(own));
        reserved.extend((bytes > 0).then_some(bytes));
        let wanted = reserved.iter().copied().fold(limit.others, usize::max);
        // The driver rounds the limit up.
        if wanted > current || bytes < self.bytes && wanted < current {
            // SAFETY: the pointer is valid.
            unsafe {
                call!(context, set_limit(LIMIT_STACK_SIZE, wanted))?;
                call!(context, limit(&mut current, LIMIT_STACK_SIZE))?;
            }
        }
        limit.changes += u64::from(current != limit.own || found != limit.own);
        (limit.reserved, limit.own, self.bytes) = (reserved, current, bytes);
        Ok(())
    }
}

impl Gpu {
    /// Gives back the stack that launches raised, and tells whether it did.
    pub(super) fn release_stack(&self, when: Release) -> Result<bool> {
        let mut timeline = self.timeline.lock();
        let StackReservation { bytes, last_use, is_frequent, .. } = timeline.stack;
        let is_wanted_soon = || is_frequent && last_use.is_some_and(|last| last.elapsed() < RARE);
        let is_busy = || timeline.streams.iter().any(|stream| stream.settled < stream.last_launch);
        if bytes == 0
            || (when != Release::Now && is_busy())
            || (when == Release::Rare && is_wanted_soon())
        {
            return Ok(false);
        }
        if when == Release::Now {
            timeline
                .streams
                .iter_mut()
                .try_for_each(|stream| self.context.synchronize(stream.follow(&self.context)?))?;
        }
        timeline.stack.release(&self.context).map(|()| true)
    }
}
