//! What a launch gives the entry function, and where the host finds it among the packed arguments.

use kernite_abi::proof::{MAX_DIVISORS, Reciprocals};
use kernite_abi::{SMALL_PARAMETER_BYTES, intrinsic};

use crate::kernel::{self, Access, Interface};
use crate::llvm::{Module, Opcode, Value};

pub struct Signature {
    /// The only block that the kernel accepts.
    pub block: Option<[usize; 3]>,
    pub argument_bytes: usize,
    /// In the order of their parameters, which follow the packed arguments.
    pub buffers: Vec<Buffer>,
    /// The offset of each buffer's length.
    pub lengths: Vec<usize>,
    /// Whether a pointer may leave its buffer.
    pub wraps_pointers: bool,
    /// How many reciprocals a launch can pass.
    pub divisors: usize,
}

pub struct Buffer {
    /// The offset of its address.
    pub address: usize,
    /// The offset of its length.
    pub length: Option<usize>,
    /// 1 if that is not known.
    pub element_bytes: usize,
    pub is_read_only: bool,
}

impl Signature {
    /// Runs while the extents of the buffers are still noted.
    pub fn new(module: &Module, kernel: &Interface, takes_reciprocals: bool) -> Self {
        let (extents, pointers) =
            (module.calls_to(intrinsic::note_extent), kernel::entry(module).parameters());
        let length = |note: Value| {
            let load = Some(note.operand(1)).filter(|it| it.opcode() == Opcode::Load)?;
            Some(load.operand(0).base_and_offset().1)
        };
        let buffer = |((&access, &address), pointer): ((&Access, &usize), &Value)| {
            let extent = extents.iter().find(|extent| extent.operand(0) == *pointer);
            let element_bytes = extent.and_then(|it| it.operand(2).as_int()).unwrap_or(1).max(1);
            let length = extent.and_then(|it| length(*it));
            Buffer { address, length, element_bytes, is_read_only: access == Access::ReadOnly }
        };
        let buffers = kernel
            .buffers
            .iter()
            .zip(&kernel.buffer_offsets)
            .zip(&pointers[1..])
            .map(buffer)
            .collect();
        let lengths = extents.iter().copied().filter_map(length).collect();
        let &Interface { block, arguments, wraps_pointers, .. } = kernel;
        // They follow the packed arguments, and must not take those past a limit.
        let has_room = arguments.size > 0
            && kernel.parameter_bytes() + 2 * size_of::<Reciprocals>() <= SMALL_PARAMETER_BYTES;
        let divisors = if takes_reciprocals && has_room { MAX_DIVISORS } else { 0 };
        Self { block, argument_bytes: arguments.size, buffers, lengths, wraps_pointers, divisors }
    }

    /// The buffer of which `value` is the parameter.
    pub fn buffer<'c>(&self, entry: Value<'c>, value: Value<'c>) -> Option<&Buffer> {
        let position = (!value.is_instruction())
            .then(|| entry.parameters().iter().position(|&it| it == value))??;
        self.buffers.get(position.checked_sub(1)?)
    }

    /// Drops each `freeze` of an argument, which no bound would pass. A launch's bytes are never undefined.
    pub fn thaw_arguments(&self, entry: Value) {
        for freeze in entry.instructions().into_iter().filter(|it| it.opcode() == Opcode::Freeze) {
            let load = freeze.operand(0);
            if load.opcode() == Opcode::Load && self.is_argument(entry, load) {
                freeze.replace(load);
            }
        }
    }

    /// Whether `load` is of an integer of up to 64 bits among the packed arguments.
    pub fn is_argument<'c>(&self, entry: Value<'c>, load: Value<'c>) -> bool {
        let (base, offset) = load.operand(0).base_and_offset();
        load.ty().bits().is_some_and(|bits| {
            base == entry.parameters()[0]
                && bits % 8 == 0
                && bits <= 64
                && offset.saturating_add(bits as usize / 8) <= self.argument_bytes
        })
    }
}
