//! Stream capture, of one stream at a time into a chain of nodes.

use std::cell::Cell;
use std::ffi::c_int;

use super::graphs::Graph;
use super::{Driver, Handle, Out, Result, Status, answer, call};

const MODE_GLOBAL: c_int = 0;
const MODE_RELAXED: c_int = 2;

thread_local! {
    static MODE: Cell<c_int> = const { Cell::new(MODE_GLOBAL) };
}

impl Driver {
    /// Refuses a call that would end a capture on a card, unless its thread has relaxed that rule.
    pub fn check_beside_captures(&self, what: &str) -> Result {
        if MODE.get() != MODE_RELAXED && self.streams.values().any(|it| it.capture.is_some()) {
            return Err(Status::CaptureUnsupported.reported(format!("{what} during a capture")));
        }
        Ok(())
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuThreadExchangeStreamCaptureMode(mode: &mut c_int) -> c_int {
    *mode = MODE.replace(*mode);
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamIsCapturing(stream: Handle, status: Out<'_, c_int>) -> c_int {
    answer(status, |driver| Ok(driver.stream(stream)?.1.capture.is_some().into()))
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamBeginCapture_v2(stream: Handle, mode: c_int) -> c_int {
    call(|driver| match (&mut driver.stream(stream)?.1.capture, mode) {
        (capture @ None, MODE_GLOBAL) => {
            *capture = Some(Graph::new());
            Ok(())
        }
        _ => Err(Status::NotSupported.reported("the simulator has one global capture a stream")),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamEndCapture(stream: Handle, graph: Out<'_, Handle>) -> c_int {
    answer(graph, |driver| match driver.stream(stream)?.1.capture.take() {
        Some(nodes) => Ok(driver.add_graph(nodes)),
        None => Err(Status::InvalidValue.reported("a capture ends that has not begun")),
    })
}
