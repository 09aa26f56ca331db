//! Checks that all threads of a block come to the same barriers, which a CPU's runtime cannot show.

use crate::analysis::divergence::Divergence;
use crate::llvm::Value;

pub const BARRIER: &str = "spirv.barrier";

/// Returns its argument, which all threads of the block share.
pub const AGREED: &str = "spirv.agreed";

/// Whether all threads of a block that runs `function` come to each barrier together.
pub fn all_threads_meet(function: Value) -> bool {
    let divergence = Divergence {
        uniform: &["llvm.", "spirv.block_index", "spirv.block_dim", "spirv.grid_dim"],
        agreed: &[AGREED],
        meetings: function
            .calls()
            .into_iter()
            .filter(|it| it.is_call_to(BARRIER))
            .map(Value::block)
            .collect(),
        counts: &|_| true,
    };
    divergence.parted_meetings(function).is_empty()
}
