//! Runs the streams' work as late as it can, and in an order that only events constrain.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::graphs::Graph;
use super::memory::Transfer;
use super::{Driver, Error, Handle, Locked, Result, Status, current, find};
use crate::machine::{Grid, Progress, World};

/// With more operations in one stream, the host waits, as it does for a card.
const MAX_QUEUE: usize = 1024;

/// A place in a stream, and the time at which the stream got there.
pub type Milestone = Arc<OnceLock<Instant>>;

pub enum Operation {
    Launch(Grid),
    Transfer(Transfer),
    Reach(Milestone),
    Await(Milestone),
}

pub struct Stream {
    pub device: usize,
    /// Each with a number that grows from call to call.
    pub queue: VecDeque<(usize, Operation)>,
    /// What each later wait returns. On a card all streams would fail, and so all tests.
    pub failure: Option<Error>,
    pub is_destroyed: bool,
    pub capture: Option<Graph>,
}

impl Stream {
    pub fn new(device: usize) -> Self {
        Self { device, queue: VecDeque::new(), failure: None, is_destroyed: false, capture: None }
    }

    /// The number of its next operation, if that can run.
    fn ready(&self) -> Option<usize> {
        match self.queue.front()? {
            (_, Operation::Await(milestone)) if milestone.get().is_none() => None,
            (number, _) => Some(*number),
        }
    }
}

pub struct Event {
    pub device: usize,
    pub is_timed: bool,
    /// The stream and the place of its latest record.
    pub record: Option<(Handle, Milestone)>,
}

pub fn default_stream(device: usize) -> Handle {
    device + 1
}

impl Driver {
    /// The stream that a handle of the caller's means.
    pub fn stream(&mut self, handle: Handle) -> Result<(Handle, &mut Stream)> {
        let handle = if handle == 0 { default_stream(current()?) } else { handle };
        match find(&mut self.streams, handle, "stream")? {
            stream if stream.is_destroyed => {
                Err(Status::InvalidHandle.reported("a stream is used after its end"))
            }
            stream => Ok((handle, stream)),
        }
    }

    pub fn enqueue(&mut self, stream: Handle, operation: Operation) -> Result {
        if self.stream(stream)?.1.capture.is_some() {
            let message = "a stream that is being captured is given an event, a wait or a graph";
            return Err(Status::CaptureUnsupported.reported(message));
        }
        let number = self.count();
        self.stream(stream)?.1.queue.push_back((number, operation));
        while self.stream(stream)?.1.queue.len() > MAX_QUEUE {
            self.advance();
        }
        Ok(())
    }

    /// Marks the present end of a stream.
    pub fn milestone(&mut self, stream: Handle) -> Result<(Handle, Milestone)> {
        let (stream, milestone) = (self.stream(stream)?.0, Milestone::default());
        self.enqueue(stream, Operation::Reach(milestone.clone())).map(|()| (stream, milestone))
    }

    /// Gives a turn to one stream. Mostly that is the one whose work came last, as that overtakes
    /// whatever it was not told to wait for.
    pub fn advance(&mut self) {
        let ready = Vec::from_iter(
            self.streams.iter().filter_map(|(&handle, it)| Some((it.ready()?, handle))),
        );
        let random = &mut self.noise.random;
        let chosen = if random.u8(..4) == 0 { random.choice(&ready) } else { ready.iter().max() };
        let Some(&(_, handle)) = chosen else { return };
        let stream = self.streams.get_mut(&handle).expect("it is ready");
        let (_, operation) = stream.queue.front_mut().expect("it is ready");
        let idle_turns = std::mem::take(&mut self.idle_turns);
        let result = match operation {
            Operation::Launch(grid) => {
                let (memory, noise, clock) = (&self.memory, &mut self.noise, &mut self.clock);
                match grid.advance(&mut World { memory, noise, clock, has_changed: false }) {
                    Ok(Progress::Done) => Ok(()),
                    Ok(Progress::Some) => return,
                    Ok(Progress::None(_, report)) if idle_turns >= self.settings.patience => {
                        Err(report())
                    }
                    Ok(Progress::None(warps, _)) => return self.idle_turns = idle_turns + warps,
                    Err(report) => Err(report),
                }
            }
            Operation::Transfer(transfer) => transfer.run(&mut self.memory),
            Operation::Reach(milestone) => Ok(_ = milestone.set(Instant::now())),
            Operation::Await(_) => Ok(()),
        };
        stream.queue.pop_front();
        if let Err(report) = result {
            stream.failure.get_or_insert(Status::LaunchFailed.reported(report));
        }
        if stream.is_destroyed && stream.queue.is_empty() {
            self.streams.remove(&handle);
        }
    }

    pub fn status_of(&self, stream: Handle) -> Result {
        self.streams.get(&stream).and_then(|stream| stream.failure.clone()).map_or(Ok(()), Err)
    }
}

/// Runs work until a stream has reached a milestone, and lets other threads in now and then.
pub fn wait(driver: &mut Locked<'_>, (stream, milestone): (Handle, Milestone)) -> Result {
    driver.check_beside_captures("the host waits")?;
    let mut locked_at = Instant::now();
    while milestone.get().is_none() {
        driver.advance();
        if locked_at.elapsed() > Duration::from_millis(10) {
            Locked::bump(driver);
            locked_at = Instant::now();
        }
    }
    driver.status_of(stream)
}

pub fn finish(driver: &mut Locked<'_>, stream: Handle) -> Result {
    let end = driver.milestone(stream)?;
    wait(driver, end)
}
