//! A kernel as a shared library for the host, whose atomics tell the checker what they do.

/// The library's function that runs one thread, given the packed arguments.
pub const ENTRY: &str = "kernite_entry";

/// The library's array of the functions that it calls, which the runtime fills.
///
/// They have the C convention: [`ATOMIC`], [`FAULT`], and then all intrinsics in their order.
pub const CALLS: &str = "kernite_calls";

/// `fn(cell: *mut u8, size: usize, operation: u32, at: Caller)`, which follows each atomic
/// [`operation`] and each fence. A size of 0 says that it can neither race nor order a race away.
pub const ATOMIC: &str = "kernite.atomic";

/// `fn(site: u32) -> !`, which stands for a panic.
pub const FAULT: &str = "kernite.host_fault";

/// The bits that describe an atomic operation. A fence neither reads nor writes.
pub mod operation {
    /// It reads the cell.
    pub const READS: u32 = 1;
    /// It writes the cell. A `compare_exchange` that fails does not.
    pub const WRITES: u32 = 2;
    /// Its ordering is `Acquire` or stronger.
    pub const ACQUIRES: u32 = 4;
    /// Its ordering is `Release` or stronger.
    pub const RELEASES: u32 = 8;
    /// Its ordering is `SeqCst`.
    pub const SEQUENTIAL: u32 = 16;
    /// It is atomic and ordered only within its block.
    pub const IN_BLOCK: u32 = 32;
}
