//! Products on the tensor cores of `sm_90a`.

use core::marker::PhantomData;

use kernite_abi::Language;

use super::Element;
use super::accumulator::MAX_SUMS;
use super::element::Sum;
use super::factor::{Factor, STEP, Source, Window};
use crate::hint::unroll_fully;
use crate::kernel::native::{Operation, run_native};
use crate::kernel::shared_tile::own_address;
use crate::ptx;

/// Evaluates `$body` with `$own` as the array of the sums that a thread holds of so many `$columns`.
macro_rules! with_own {
    ($sums:ident, $columns:ident, |$own:ident| $body:expr) => {
        with_own!(@ $sums $columns $own $body; 4 8 16 24 32 40 48 56 64 72 80 88 96 104 112 120 128)
    };
    (@ $sums:ident $columns:ident $own:ident $body:expr; $($held:literal)*) => {$(
        if const { $columns == 2 * $held } {
            let $own: &mut [_; $held] = $sums.first_chunk_mut().expect("no thread holds more");
            $body
        }
    )*};
}

/// Starts to add `left × right` to `sums`, or if `IS_FIRST` to overwrite them, as one group.
///
/// # Safety
///
/// The target must be `sm_90a`, and the whole warpgroup must be here. The factors must have these sizes.
#[inline(always)]
#[track_caller]
pub unsafe fn start<
    T: Element,
    const DEPTH: usize,
    const COLUMNS: usize,
    const IS_FIRST: bool,
    L: Factor,
    R: Factor,
>(
    sums: &mut [T::Sum; MAX_SUMS],
    (left, right): (Descriptors<'_>, Descriptors<'_>),
) {
    // SAFETY: the caller's contract is the instructions'.
    unsafe {
        // As operands, the sums are written before the fence.
        if IS_FIRST {
            let () = ptx!("wgmma.fence.sync.aligned;");
        } else {
            with_own!(sums, COLUMNS, |own| {
                let () = ptx!("wgmma.fence.sync.aligned;", own);
            });
        }
        step::<T, COLUMNS, IS_FIRST, L, R>(sums, (left, right), 0);
        for number in 1..DEPTH * size_of::<T>() / STEP {
            unroll_fully();
            step::<T, COLUMNS, false, L, R>(sums, (left, right), number);
        }
        ptx!("wgmma.commit_group.sync.aligned;")
    }
}

/// # Safety
///
/// As for [`start`].
#[inline(always)]
unsafe fn step<T: Element, const COLUMNS: usize, const IS_FIRST: bool, L: Factor, R: Factor>(
    sums: &mut [T::Sum; MAX_SUMS],
    (left, right): (Descriptors<'_>, Descriptors<'_>),
    number: usize,
) {
    macro_rules! multiply {
        ($own:ident, $left:expr) => {{
            let (left, right) = ($left, right.at::<T>(number, !R::IS_TRANSPOSED));
            if const { IS_FIRST } {
                *$own = run_native::<Multiply<T, COLUMNS, true, L, R>, _, _>((left, right));
            } else {
                let () = run_native::<Multiply<T, COLUMNS, false, L, R>, _, _>(($own, left, right));
            }
        }};
    }
    // SAFETY: the caller's contract is the instruction's.
    unsafe {
        with_own!(sums, COLUMNS, |own| if const { L::IS_FRAGMENT } {
            multiply!(own, left.words(number))
        } else {
            multiply!(own, left.at::<T>(number, L::IS_TRANSPOSED))
        });
    }
}

/// Waits for all groups, or if `IS_BEHIND` for all but the newest. Only then does Rust see the `sums`.
///
/// # Safety
///
/// The target must be `sm_90a`, and the whole warp must be here.
#[inline(always)]
pub unsafe fn wait<S: Sum, const COLUMNS: usize, const IS_BEHIND: bool>(sums: &mut [S; MAX_SUMS]) {
    // SAFETY: the instructions change nothing that is not theirs to change.
    unsafe {
        with_own!(sums, COLUMNS, |own| if const { IS_BEHIND } {
            let () = ptx!("wgmma.wait_group.sync.aligned 1;", own);
        } else {
            // Without the `pmevent`, `ptxas` moves the wait above the work that was to overlap the product.
            let () = ptx!("pmevent 0;\n\twgmma.wait_group.sync.aligned 0;", own);
        });
    }
}

/// What tells each instruction where its part of a factor is.
#[derive(Clone, Copy)]
pub struct Descriptors<'a> {
    source: Source<'a>,
    /// The address of a window's first byte, in sixteens.
    start: u32,
}

impl<'a> Descriptors<'a> {
    #[inline(always)]
    #[track_caller]
    pub fn new(source: Source<'a>) -> Self {
        let Source::Shared(Window { tile, panels, corner: (row, byte), .. }) = source else {
            return Self { source, start: 0 };
        };
        let address = own_address(tile).wrapping_add(panels.plain(row, byte) as u32);
        // After a reduction, `ptxas` steps through the descriptors in the registers that a warp shares.
        // SAFETY: the instruction only exchanges values, among the lanes that have not faulted.
        let start = unsafe { ptx!("redux.sync.max.u32 $0, $1, -1;", address >> 4 & 0x3fff) };
        Self { source, start }
    }

    /// `runs_down` if the product's depth runs down the tile's rows, and not along them.
    #[inline(always)]
    fn at<T>(self, step: usize, runs_down: bool) -> u64 {
        let Source::Shared(Window { panels, .. }) = self.source else { return 0 };
        let (offset, to_next_panel) = match runs_down {
            true => (panels.plain(step * STEP / size_of::<T>(), 0), panels.rows * panels.width),
            false => (panels.plain(0, step * STEP), 16),
        };
        let low = self.start.wrapping_add((offset / 16 + ((to_next_panel / 16) << 16)) as u32);
        let (to_next_eight_rows, swizzle) = (8 * panels.width as u64, 8 - panels.width.ilog2());
        u64::from(low) | (to_next_eight_rows / 16) << 32 | u64::from(swizzle) << 62
    }

    #[inline(always)]
    fn words(self, step: usize) -> [u32; 4] {
        let Source::Registers(words) = self.source else { return [0; 4] };
        words.as_chunks().0[step]
    }
}

/// The instruction for these types, which has its sizes and its operands' numbers in its text.
struct Multiply<T, const COLUMNS: usize, const IS_FIRST: bool, L, R>(PhantomData<(T, L, R)>);

impl<T: Element, const COLUMNS: usize, const IS_FIRST: bool, L: Factor, R: Factor> Operation
    for Multiply<T, COLUMNS, IS_FIRST, L, R>
{
    const LANGUAGE: Language = Language::Ptx;
    const TEXT: &'static str = const {
        let (held, mut text) = (COLUMNS / 2, Text { bytes: [0; _], len: 0 });
        text =
            text.add("wgmma.mma_async.sync.aligned.m64n").number(COLUMNS).add(T::DEPTH_AND_TYPES);
        text = text.add(" {$0..").number(held).add("}, ");
        text = match L::IS_FRAGMENT {
            true => {
                text.add("{$").number(held).add("..").number(held + 4).add("}, $").number(held + 4)
            }
            false => text.add("$").number(held).add(", $").number(held + 1),
        };
        text = text.flag(!IS_FIRST).add(<T::Sum>::SIGNS);
        if size_of::<T>() == 2 {
            text = if L::IS_FRAGMENT { text } else { text.flag(L::IS_TRANSPOSED) };
            text = text.flag(!R::IS_TRANSPOSED);
        }
        text.add(";")
    }
    .as_str();
}

/// A string that a constant can build.
struct Text {
    bytes: [u8; 128],
    len: usize,
}

impl Text {
    const fn add(mut self, more: &str) -> Self {
        let (_, rest) = self.bytes.split_at_mut(self.len);
        rest.split_at_mut(more.len()).0.copy_from_slice(more.as_bytes());
        self.len += more.len();
        self
    }

    const fn number(self, value: usize) -> Self {
        let text = if value >= 10 { self.number(value / 10) } else { self };
        text.add("0123456789".split_at(value % 10).1.split_at(1).0)
    }

    const fn flag(self, is_set: bool) -> Self {
        self.add(if is_set { ", 1" } else { ", 0" })
    }

    const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => panic!("it is made of strings"),
        }
    }
}
