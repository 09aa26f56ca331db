//! Finds all that is done with a local variable, and with the others among which a pointer is chosen.

use std::collections::HashSet;
use std::ops::Range;

use crate::llvm::{Module, Opcode, Value};
use crate::passes::emit::generic_pointers::{OPAQUE, is_null};

/// Each variable starts at a multiple of the widest access.
pub const ALIGN: usize = 16;

#[derive(Default)]
pub struct Group<'c> {
    /// Each has its own range of the group's bytes.
    pub variables: Vec<(Value<'c>, Range<usize>)>,
    pub bytes: usize,
    pub accesses: Vec<Access<'c>>,
    /// The comparisons of two addresses.
    pub comparisons: Vec<Value<'c>>,
    /// The casts of an address to a number, which is only compared or subtracted.
    pub numbers: Vec<Value<'c>>,
    pub lifetimes: Vec<Value<'c>>,
}

/// A load, a store, or one side of a `memset`, a `memcpy` or a `memmove`.
pub struct Access<'c> {
    pub instruction: Value<'c>,
    /// Which operand is the pointer.
    pub operand: usize,
    pub writes: bool,
    pub bytes: usize,
    pub align: usize,
}

impl<'c> Group<'c> {
    /// `None` if an address escapes, or is chosen beside one into other memory.
    ///
    /// If the kernel `wraps_pointers`, one that is hidden from LLVM may need more than 32 bits.
    pub fn new(module: &Module<'c>, variable: Value<'c>, wraps_pointers: bool) -> Option<Self> {
        use Opcode::*;
        let (mut own, mut pending, mut seen) = (Self::default(), vec![variable], HashSet::new());
        let (mut has_null, is_copy) = (false, |it: Value| !wraps_pointers && it.is_call_to(OPAQUE));
        while let Some(next) = pending.pop() {
            has_null |= is_null(next);
            if next.is_undefined() || is_null(next) || !seen.insert(next) {
                continue;
            }
            match next.is_instruction().then(|| next.opcode())? {
                Alloca => {
                    let end = own.bytes
                        + module.size_of(next.allocated_type()) * next.operand(0).as_int()?;
                    own.variables.push((next, own.bytes..end));
                    own.bytes = end.next_multiple_of(ALIGN);
                }
                GetElementPtr if next.operand_count() == 2 && next.ty().is_pointer_type() => {}
                AddrSpaceCast | Phi | Select | Freeze => {}
                Call if is_copy(next) => {}
                ICmp => own.comparisons.push(next),
                _ => return None,
            }
            let sources = if next.is_call() { next.arguments() } else { next.operands().collect() };
            pending.extend(sources.into_iter().filter(|it| it.ty().is_pointer_type()));
            let mut users = HashSet::new();
            for user in
                next.users().into_iter().filter(|&it| next.opcode() != ICmp && users.insert(it))
            {
                match user.opcode() {
                    GetElementPtr | AddrSpaceCast | Phi | Select | Freeze | ICmp => {
                        pending.push(user)
                    }
                    Call if is_copy(user) => pending.push(user),
                    PtrToInt if stays_number(user) => own.numbers.push(user),
                    _ if user.is_call_to("llvm.lifetime.") => own.lifetimes.push(user),
                    _ => {
                        for (operand, _) in user.operands().enumerate().filter(|it| it.1 == next) {
                            own.accesses.push(Access::new(module, user, operand)?);
                        }
                    }
                }
            }
        }
        let differences =
            own.numbers.iter().flat_map(|it| it.users()).filter(|it| it.opcode() == Sub);
        let are_inner = differences.flat_map(Value::operands).all(|it| own.numbers.contains(&it));
        (are_inner && (!has_null || own.numbers.is_empty())).then_some(own)
    }

    pub fn function(&self) -> Value<'c> {
        self.variables[0].0.function()
    }
}

/// Whether the address that `cast` makes a number of only meets zero or another such number.
fn stays_number(cast: Value) -> bool {
    let (mut pending, mut seen) = (vec![cast], HashSet::new());
    while let Some(next) = pending.pop() {
        for user in next.users().into_iter().filter(|&it| seen.insert(it)) {
            match user.opcode() {
                Opcode::Phi | Opcode::Select => pending.push(user),
                Opcode::ICmp if user.operand(1).is_null() => {}
                Opcode::Sub if user.operands().all(|it| it.opcode() == Opcode::PtrToInt) => {}
                _ => return false,
            }
        }
    }
    true
}

impl<'c> Access<'c> {
    fn new(module: &Module<'c>, instruction: Value<'c>, operand: usize) -> Option<Self> {
        let (writes, bytes) = instruction.reach_through(module, operand)?;
        let align = instruction.align_of(operand);
        Some(Self { instruction, operand, writes, bytes: bytes?, align })
    }

    pub fn pointer(&self) -> Value<'c> {
        self.instruction.operand(self.operand)
    }

    /// Whether it is always to the same bytes.
    pub fn is_fixed(&self) -> bool {
        let mut base = self.pointer().base_and_offset().0;
        while base.opcode() == Opcode::AddrSpaceCast {
            base = base.operand(0).base_and_offset().0;
        }
        base.opcode() == Opcode::Alloca
    }

    /// The greatest power of two that divides both its address and its bytes.
    pub fn piece(&self) -> usize {
        1 << (self.align | self.bytes).trailing_zeros()
    }
}
