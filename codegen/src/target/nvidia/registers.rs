//! Counts the registers that a pipeline's producer lends to its consumers, with `setmaxnreg`.
//!
//! A consumer that asked for more than the block has would wait for ever, so the entry point states its own.

use crate::kernel::{self, Interface};
use crate::llvm::{Builder, Module};

/// Opens the name of each named operation that only `sm_90a` has.
pub const SPECIFIC: &str = "kernite.native.sm_90a.";

const GROUP_THREADS: usize = 128;
const FILE_REGISTERS: usize = 64 << 10;

/// The most that the instruction takes and that a thread can name. Each count is a multiple of 8.
const MOST: usize = 248;

pub fn reallocate(module: &Module, kernel: &Interface) {
    let counts = counts(kernel);
    for step in ["lend", "take", "recall", "return"] {
        for call in module.calls_to(&format!("{SPECIFIC}{step}_registers")) {
            if let Some([even, producer, consumer]) = counts {
                let (way, count) = match step {
                    "lend" => ("dec", producer),
                    "take" => ("inc", consumer),
                    "recall" => ("inc", even),
                    _ => ("dec", even),
                };
                let text = format!("setmaxnreg.{way}.sync.aligned.u32 {count};");
                Builder::before(call).assembly(&text, "", module.context.void().function(&[]), &[]);
                for entry_point in kernel::entry_points(module, &kernel.symbol) {
                    entry_point.set_text_attribute("nvvm.maxnreg", &even.to_string());
                }
            }
            call.erase();
        }
    }
}

/// The registers of each thread at the start, of a producer's and of a consumer's, if that gains any.
fn counts(kernel: &Interface) -> Option<[usize; 3]> {
    let groups = kernel.block?.into_iter().product::<usize>() / GROUP_THREADS;
    let even =
        FILE_REGISTERS.checked_div(groups * GROUP_THREADS * kernel.min_blocks.max(1))? / 8 * 8;
    let rest =
        |producer| Some((even * groups).checked_sub(producer)?.checked_div(groups - 1)? / 8 * 8);
    let producer = if rest(32) > rest(40) && groups > 2 { 32 } else { 40 };
    let consumer = rest(producer)?.min(MOST);
    (producer < even && even < consumer).then_some([even, producer, consumer])
}
