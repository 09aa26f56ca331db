//! Streams of other libraries.
//!
//! Such a stream may be destroyed once it is given back, or be captured, so nothing may depend on
//! its handle later. One of Kernite's streams, its proxy, has its place in the timeline. Events tie
//! the two only where Kernite's memory or streams are involved, so other work costs none.

use super::Gpu;
use super::api::{EVENT_DISABLE_TIMING, STREAM_PER_THREAD};
use super::context::{Context, call};
use super::mailbox::DeviceMailbox;
use super::timeline::{Checkpoint, Route, StreamState, Timeline};
use crate::backend::library::Handle;
use crate::backend::{Access, Placement, StreamId};
use crate::{DeviceKind, Error, ErrorKind, Result};

/// Beyond this many, streams share proxies, which can only add waits.
const MAX_PROXIES: usize = 8;

pub struct Proxy {
    /// The latest stream that it stood for.
    foreign: Route,
    /// Whether it stands for streams that are being captured, whose work does not run.
    is_captured: bool,
    is_in_use: bool,
    /// Whether the proxy may have work that the foreign stream does not come after.
    is_ahead: bool,
    /// Whether the foreign stream may have work that the proxy does not come after.
    is_behind: bool,
    /// Whether Kernite may have to wait for that work once the stream is given back.
    must_follow: bool,
    /// Whether that work may have written the proxy's own mailbox.
    may_have_mail: bool,
    /// The end of work whose faults are not in the foreign streams' mailbox, until they are looked for.
    unchecked: Option<Checkpoint>,
    pub event: Handle,
}

/// What a launch needs beside its memory.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub stack_bytes: usize,
    pub has_grid_barrier: bool,
}

fn refuse_in_capture(what: &str) -> Error {
    let message = format!("another library is capturing the stream in a graph, so {what}");
    Error::new(ErrorKind::Unsupported, message)
}

fn put_after(context: &Context, later: Handle, earlier: Handle, event: Handle) -> Result<()> {
    context.record(event, earlier)?;
    // SAFETY: both are live.
    unsafe { call!(context, stream_wait_event(later, event, 0)) }
}

impl StreamState {
    fn adopted(&mut self) -> Option<&mut Proxy> {
        self.proxy.as_mut().filter(|proxy| proxy.is_in_use)
    }

    /// The stream that the caller's work goes to.
    pub fn target(&self) -> Handle {
        let adopted = self.proxy.as_ref().filter(|proxy| proxy.is_in_use);
        adopted.map_or(self.own.handle, |proxy| proxy.foreign.handle)
    }

    pub fn is_captured(&self) -> bool {
        self.proxy.as_ref().is_some_and(|proxy| proxy.is_in_use && proxy.is_captured)
    }

    /// Notes that Kernite's own stream has been given work or a wait.
    pub fn note_own_work(&mut self) {
        self.adopted().into_iter().for_each(|proxy| proxy.is_ahead = true);
    }

    /// Notes that another library may have given the stream work. False if it is not foreign.
    pub fn note_foreign_work(&mut self) -> bool {
        self.adopted().map(|proxy| proxy.is_behind = true).is_some()
    }

    /// Kernite's own stream, once it comes after the foreign one.
    pub fn follow(&mut self, context: &Context) -> Result<Handle> {
        let own = self.own.handle;
        if let Some(proxy) = self.adopted().filter(|proxy| proxy.is_behind) {
            if proxy.is_captured {
                return Err(refuse_in_capture("neither the host nor a stream can wait for it"));
            }
            put_after(context, own, proxy.foreign.handle, proxy.event)?;
            proxy.is_behind = false;
        }
        Ok(own)
    }

    /// Puts the foreign stream after Kernite's own.
    pub fn lead(&mut self, context: &Context) -> Result<()> {
        let own = self.own.handle;
        let Some(proxy) = self.adopted().filter(|proxy| proxy.is_ahead) else { return Ok(()) };
        if proxy.is_captured {
            // A capture cannot depend on work outside it.
            context.synchronize(own)?;
        } else {
            put_after(context, proxy.foreign.handle, own, proxy.event)?;
        }
        proxy.is_ahead = false;
        Ok(())
    }

    /// The stream in which to record an event that comes after all of this one's work.
    pub fn end(&mut self, context: &Context) -> Result<Handle> {
        if self.is_captured() {
            return Err(refuse_in_capture("it cannot record an event"));
        }
        self.lead(context).map(|()| self.target())
    }

    /// Notes an operation that `Timeline::route` has placed.
    #[inline]
    pub fn note_submitted(&mut self, context: &Context) -> Result<()> {
        let Some(proxy) = self.adopted() else { return Ok(()) };
        proxy.is_behind = true;
        // That handle would mean another stream to a thread that followed later.
        if proxy.foreign.handle.0.addr() == STREAM_PER_THREAD && !proxy.is_captured {
            self.follow(context)?;
        }
        Ok(())
    }
}

impl Timeline {
    /// Where an operation of `stream` goes, once its proxy has waited for what conflicts.
    #[inline]
    pub(super) fn route(
        &mut self,
        context: &Context,
        stream: StreamId,
        accesses: &[Access],
        needs: Needs,
    ) -> Result<Route> {
        match self.streams[stream].proxy {
            None => Ok(self.streams[stream].own),
            Some(_) => self.route_foreign(context, stream, accesses, needs),
        }
    }

    fn route_foreign(
        &mut self,
        context: &Context,
        stream: StreamId,
        accesses: &[Access],
        Needs { stack_bytes, has_grid_barrier }: Needs,
    ) -> Result<Route> {
        let is_captured = self.streams[stream].is_captured();
        let (mut must_wait, mut must_follow) =
            (has_grid_barrier, has_grid_barrier || stack_bytes > 0);
        for &access in accesses {
            let placement = self.histories[access.allocation].placement;
            let is_own = !matches!(placement, Placement::Borrowed(_, home) if home == stream);
            if is_captured && placement.is_reachable_by_host() {
                return Err(refuse_in_capture("it cannot use pinned or managed memory"));
            }
            must_wait |= self.pending(access).any(|earlier| is_own || earlier.stream != stream);
            must_follow |= is_own;
            self.histories[access.allocation].is_in_foreign_graph |= is_own && is_captured;
        }
        let state = &mut self.streams[stream];
        if must_wait {
            state.lead(context)?;
        }
        let own = state.own;
        let proxy = state.adopted().expect("a proxy gets work only while it is in use");
        proxy.must_follow |= must_follow;
        proxy.may_have_mail |= has_grid_barrier;
        // The barrier's word must be one stream's alone, and on the device.
        let mailbox = if has_grid_barrier { own.mailbox } else { proxy.foreign.mailbox };
        Ok(Route { mailbox, ..proxy.foreign })
    }

    /// Refuses a launch that would depend, at a replay, on what only Kernite's launches set up.
    #[inline]
    pub(super) fn check_capture(&self, stream: StreamId, needs: Needs) -> Result<()> {
        if (needs.has_grid_barrier || needs.stack_bytes > 0) && self.streams[stream].is_captured() {
            let what = "it cannot run a kernel that has a grid's barrier or a large stack";
            return Err(refuse_in_capture(what));
        }
        Ok(())
    }

    /// A free proxy that has stood for `foreign`, or any if there are enough.
    fn find_proxy(&self, foreign: Handle, is_captured: bool) -> Option<StreamId> {
        let proxies = self.streams.iter().enumerate().filter_map(|(stream, state)| {
            Some((stream, state.proxy.as_ref().filter(|it| it.is_captured == is_captured)?))
        });
        let mut free = proxies.clone().filter(|(_, proxy)| !proxy.is_in_use);
        let known = free.clone().find(|(_, proxy)| proxy.foreign.handle == foreign);
        let is_full = || is_captured || proxies.count() >= MAX_PROXIES;
        known.or_else(|| free.next_back().filter(|_| is_full())).map(|(stream, _)| stream)
    }
}

impl Gpu {
    pub(super) fn adopt_foreign(&self, handle: Handle) -> Result<StreamId> {
        if self.info.kind == DeviceKind::OpenCl {
            let message = "an OpenCL device cannot use a queue of another library's context";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let mut status = 0;
        // SAFETY: the stream is live, and the pointer is valid.
        unsafe { call!(self.context, stream_is_capturing(handle, &mut status))? };
        let is_captured = status != 0;
        if !is_captured {
            self.check_finished_work()?;
        }

        let mut timeline = self.timeline.lock();
        let mailbox = match self.foreign_mailbox.get() {
            Some(&mailbox) => mailbox,
            None => {
                let mailbox = DeviceMailbox::pinned(&self.context, self.spare_stream)?;
                *self.foreign_mailbox.get_or_init(|| mailbox)
            }
        };
        let stream = match timeline.find_proxy(handle, is_captured) {
            Some(stream) => stream,
            None => self.add_stream(&mut timeline)?,
        };
        let state = &mut timeline.streams[stream];
        let (event, unchecked) = match state.proxy.take() {
            Some(Proxy { event, unchecked, .. }) => (event, unchecked),
            None => (self.context.create_event(EVENT_DISABLE_TIMING)?, None),
        };
        state.proxy = Some(Proxy {
            foreign: Route { handle, mailbox },
            is_captured,
            is_in_use: true,
            is_ahead: true,
            is_behind: true,
            must_follow: false,
            may_have_mail: false,
            unchecked,
            event,
        });
        Ok(stream)
    }

    pub(super) fn release_foreign(&self, stream: StreamId) -> Result<()> {
        let mut timeline = self.timeline.lock();
        let has_unchecked_source = timeline.streams.iter().enumerate().any(|(other, state)| {
            let used = timeline.streams[stream].sources[other].min(state.last_launch);
            state.proxy.is_none() && used > state.settled
        });
        let state = &mut timeline.streams[stream];
        let tick = state.clock[stream];
        let Proxy { is_captured, must_follow, may_have_mail, .. } =
            *state.adopted().expect("the stream was adopted");
        let mut outcome = Ok(None);
        if !is_captured && must_follow {
            outcome = state.follow(&self.context).map(|_| None);
        }
        if !is_captured && (may_have_mail || has_unchecked_source) {
            outcome = outcome.and(timeline.checkpoint(&self.context, stream, tick).map(Some));
        }
        let proxy = timeline.streams[stream].adopted().expect("the stream was adopted");
        proxy.is_in_use = false;
        proxy.unchecked = outcome?.or(proxy.unchecked.take());
        Ok(())
    }

    /// Returns a fault of foreign streams' work that is known to have happened. It waits only then.
    fn check_finished_work(&self) -> Result<()> {
        self.collect_foreign_mail()?;
        let mut timeline = self.timeline.lock();
        for stream in 0..timeline.streams.len() {
            if let Some(Proxy { unchecked: Some(point), .. }) = &timeline.streams[stream].proxy
                && self.context.has_happened(point.event)?
            {
                let clock = point.clock.clone();
                timeline.streams[stream].proxy.iter_mut().for_each(|it| it.unchecked = None);
                drop(timeline);
                self.settle(stream, &clock)?;
                timeline = self.timeline.lock();
            }
        }
        Ok(())
    }

    /// All foreign streams share a mailbox, as a graph can replay a launch on any of them.
    pub(super) fn collect_foreign_mail(&self) -> Result<()> {
        // SAFETY: this mailbox is pinned.
        let mailbox = self.foreign_mailbox.get().filter(|it| unsafe { it.pinned_has_mail() });
        let Some(mailbox) = mailbox else { return Ok(()) };
        let _no_launch = self.timeline.lock();
        self.context.synchronize_all()?;
        mailbox.collect(&self.context, self.spare_stream, &self.senders.lock())
    }
}
