//! Buffers that other libraries have dropped.
//!
//! DLPack does not tell which of their streams still use one, so only a wait for the whole GPU makes
//! it safe to free. A deleter may run anywhere, even inside a capture, so many buffers share a later wait.

use std::collections::HashSet;

use parking_lot::Mutex;

use crate::{Buffer, Result};

/// What may gather before a call frees it.
const MAX_BYTES: usize = 256 << 20;
const MAX_BUFFERS: usize = 1024;

/// The buffers, and their bytes.
static RETIRED: Mutex<(Vec<Buffer<u8>>, usize)> = Mutex::new((Vec::new(), 0));

pub fn add(buffer: Buffer<u8>) {
    let (buffers, bytes) = &mut *RETIRED.lock();
    *bytes += buffer.allocation().raw.bytes;
    buffers.push(buffer);
}

pub fn is_due() -> bool {
    let (buffers, bytes) = &*RETIRED.lock();
    *bytes >= MAX_BYTES || buffers.len() >= MAX_BUFFERS
}

pub fn free() -> Result<()> {
    let (buffers, _) = std::mem::take(&mut *RETIRED.lock());
    #[expect(clippy::mutable_key_type, reason = "a device's hash is of its address")]
    let devices: HashSet<_> = buffers.iter().map(|buffer| buffer.device()).collect();
    let waited = devices.into_iter().try_for_each(|it| it.report(it.driver().synchronize_all()));
    waited.inspect_err(|_| buffers.into_iter().for_each(add))
}
