//! Has a tile's shuffles and votes name the whole warp, where all its lanes that have not faulted come to them.
//!
//! Before each run of those whose mask differs between lanes, `ptxas` checks which lanes agree on it.

use kernite_abi::intrinsic;

use crate::analysis::divergence::Divergence;
use crate::analysis::flow::Flow;
use crate::kernel::{ENTRY, FAULT, PROVED_ENTRIES};
use crate::llvm::{Module, Opcode, Value};

const UNIFORM: &[&str] =
    &["llvm.", "kernite.block_index_", "kernite.block_dim_", "kernite.grid_dim_"];

pub fn widen_masks(module: &Module) {
    let instructions = module.instructions();
    if !instructions.iter().any(|&it| mask_place(it).is_some())
        || instructions.into_iter().any(may_spin)
    {
        return;
    }
    for entry in PROVED_ENTRIES.into_iter().chain([ENTRY]).filter_map(|it| module.function(it)) {
        let meetings = Flow::meetings(entry);
        let returns = entry.instructions().into_iter().filter(|it| it.opcode() == Opcode::Return);
        let unfaulted = Flow::leading_to(returns);
        let divergence = Divergence {
            uniform: UNIFORM,
            agreed: &[],
            meetings: meetings.iter().map(|it| it.block()).collect(),
            counts: &|block| unfaulted.contains(&block),
        };
        let parted = divergence.parted_meetings(entry);
        let (apart, together): (Vec<_>, Vec<_>) =
            meetings.into_iter().partition(|it| parted.contains(&it.block()));
        // Lanes that wait at a barrier for the others to end would not come.
        if apart.into_iter().all(|it| mask_place(it).is_some()) {
            for (call, place) in together.into_iter().filter_map(|it| Some((it, mask_place(it)?))) {
                call.set_operand(place, call.operand(place).ty().constant(u32::MAX as usize));
            }
        }
    }
}

/// The runtime takes only its members' bits from a vote.
fn mask_place(call: Value) -> Option<usize> {
    let operations = [(intrinsic::group_shuffle, 2), (intrinsic::group_ballot, 1)];
    operations.into_iter().find(|(name, _)| call.is_call_to(name)).map(|(_, place)| place)
}

/// Whether one tile could be waiting here for what another does after its shuffle.
fn may_spin(instruction: Value) -> bool {
    let reads = |text: String| ["ld.", "atom", "wait"].iter().any(|it| text.contains(it));
    let sees_others = match instruction.opcode() {
        Opcode::Load => !instruction.is_plain_access(),
        Opcode::AtomicRMW | Opcode::AtomicCmpXchg => !instruction.users().is_empty(),
        Opcode::Call => instruction.callee().assembly().is_some_and(reads),
        _ => false,
    };
    sees_others && instruction.function().name() != FAULT
}
