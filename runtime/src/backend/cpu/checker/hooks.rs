//! What a kernel calls under the checker, before it uses a `Slot` and after it uses an atomic.

use std::arch::naked_asm;
use std::sync::atomic::Ordering::Relaxed;

use kernite_abi::Caller;
use kernite_abi::host_image::operation::{READS, WRITES};

use super::access::Access;
use super::handovers::Operation;
use super::kind::Kind;
use crate::backend::cpu::current::{is_checked, with_worker};
use crate::backend::cpu::schedule::{Meeting, Stop};
use crate::backend::cpu::worker::Worker;

/// After so many reads of one cell in a row, a thread lets the others run, as one may write it.
const READS_PER_PAUSE: usize = 1 << 10;

/// After so many it stops doing so, or a block of spinning threads would take minutes to report.
const PAUSING_READS: usize = 1 << 14;

/// After so many it is taken to wait for ever.
const ENDLESS_READS: usize = 1 << 24;

/// # Safety
///
/// `cell` must be a live cell of `size` bytes.
pub unsafe fn read(cell: *mut u8, size: usize, at: Caller) {
    with_worker(|worker| {
        let access = &Access { cell, size, thread: worker.rank(), at };
        let repeats = count_read(worker, access);
        if repeats == ENDLESS_READS {
            worker.check(|checker| checker.endless_wait(access));
        } else if repeats <= PAUSING_READS && repeats.is_multiple_of(READS_PER_PAUSE) {
            worker.note_progress();
            worker.wait(Stop::new(Meeting::Pause, 0, at));
        }
        // SAFETY: the caller's contract is the same.
        worker.check(|checker| unsafe { checker.access(access, Kind::Read) });
        worker.end_thread_if_failed();
    });
}

/// # Safety
///
/// `cell` must be a live cell of `size` bytes.
pub unsafe fn write(cell: *mut u8, size: usize, at: Caller) {
    with_worker(|worker| {
        let access = &Access { cell, size, thread: worker.rank(), at };
        worker.check(|checker| {
            checker.repeats[access.thread] = (0, 0);
            // SAFETY: the caller's contract is the same.
            unsafe { checker.access(access, Kind::Write) }
        });
        worker.end_thread_if_failed();
    });
}

/// An image's [`ATOMIC`](kernite_abi::host_image::ATOMIC).
///
/// # Safety
///
/// `cell` must be a live cell of `size` bytes, unless the operation is a fence.
#[unsafe(naked)]
pub unsafe extern "C-unwind" fn atomic(cell: *mut u8, size: usize, operation: u32, at: Caller) {
    // With the registers that outlive a call, the stack is all of the thread's state.
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rbx, rbp, r12, r13, r14, r15",
        "push \\register",
        ".endr",
        "mov r8, rsp",
        "push rax",
        ".cfi_adjust_cfa_offset 56",
        "call {check}",
        "add rsp, 56",
        ".cfi_adjust_cfa_offset -56",
        "ret",
        ".cfi_endproc",
        check = sym check_atomic,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        "bti c",
        ".irp pair, \"x29, x30\", \"x27, x28\", \"x25, x26\", \"x23, x24\", \"x21, x22\", \"x19, x20\"",
        "stp \\pair, [sp, #-16]!",
        ".endr",
        ".irp pair, \"d14, d15\", \"d12, d13\", \"d10, d11\", \"d8, d9\"",
        "stp \\pair, [sp, #-16]!",
        ".endr",
        ".cfi_adjust_cfa_offset 160",
        ".cfi_offset x30, -8",
        "mov x4, sp",
        "bl {check}",
        "ldr x30, [sp, #152]",
        "add sp, sp, #160",
        ".cfi_adjust_cfa_offset -160",
        ".cfi_restore x30",
        "ret",
        ".cfi_endproc",
        check = sym check_atomic,
    );
}

/// # Safety
///
/// As for [`atomic`], and the thread's state must start at `stack_pointer`.
unsafe extern "C-unwind" fn check_atomic(
    cell: *mut u8,
    size: usize,
    operation: u32,
    at: Caller,
    stack_pointer: usize,
) {
    if !is_checked() {
        return;
    }
    with_worker(|worker| {
        let (access, operation) =
            (&Access { cell, size, thread: worker.rank(), at }, Operation(operation));
        let (stack, mut must_pause) = (worker.stack(), false);
        worker.check(|checker| {
            if operation.0 & (READS | WRITES) == 0 {
                return checker.fence(access.thread, operation);
            } else if stack.contains(&cell.addr()) {
                // No other thread has a local variable, and the next one gets its address.
                return Ok(());
            }
            if operation.has(WRITES) {
                checker.deadlock.idle_turns = 0;
            }
            must_pause = checker.turn.spend(access, operation);
            checker.note_area(cell.addr());
            match size {
                0 => checker.wear_patience(),
                // SAFETY: the caller's contract is the same.
                _ => unsafe { checker.atomic(access, operation) },
            }
        });
        if must_pause {
            let state = stack_pointer..stack.end;
            // SAFETY: as above.
            worker.check(|checker| unsafe { checker.pause(access, Kind::of(operation), state) });
            worker.wait(Stop::new(Meeting::Pause, 0, at));
        }
        worker.end_thread_if_failed();
    });
}

/// An image's [`FAULT`](kernite_abi::host_image::FAULT).
pub extern "C-unwind" fn fault(site: u32) -> ! {
    with_worker(|worker| {
        let image = worker.running.launch.compiled.and_then(|it| it.host_image.as_ref());
        let site = &image.expect("only an image calls this").sites[site as usize];
        let place = (site.file.into(), site.line, site.column);
        worker.fault(site.message.into(), Some(place), worker.thread());
        worker.end_thread()
    })
}

/// Notes that the kernel has been given these bytes as atomics, or a raw pointer.
pub fn note_atomics(start: *const u8, bytes: usize) {
    with_worker(|worker| {
        worker.check(|checker| {
            checker.unseen.iter_mut().for_each(|unseen| unseen.add(start.addr(), bytes));
            if bytes == usize::MAX {
                worker.running.has_pointers.store(true, Relaxed);
                // A run on many cores may have to be undone, so it must end before the kernel starts.
                if worker.running.footprints.is_some() {
                    return Err(checker.reporter.race_between_blocks());
                }
            }
            Ok(())
        });
        worker.end_thread_if_failed();
    });
}

/// Notes that a kernel without images takes `atomic` to be its block's alone.
pub fn note_scope(atomic: *const u8) {
    with_worker(|worker| {
        worker.check(|checker| {
            let is_shared = checker.area_of(atomic.addr()).is_some_and(|(_, is_shared)| is_shared);
            if let Some(unseen) = &mut checker.unseen {
                unseen.has_scopes |= !is_shared && worker.running.blocks > 1;
            }
            Ok(())
        });
    });
}

/// How often in a row the thread has now read this cell.
#[inline(always)]
fn count_read(worker: &Worker<'_>, read: &Access) -> usize {
    let Some(checker) = worker.checker.as_ref().filter(|_| read.size > 0) else { return 1 };
    let (cell, count) = &mut checker.borrow_mut().repeats[read.thread];
    *count = if *cell == read.cell.addr() { *count + 1 } else { 1 };
    *cell = read.cell.addr();
    *count
}
