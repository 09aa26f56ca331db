//! Lays out the registers and the local memory of a function.
//!
//! PTX names a new register for almost every value. Those that live between two labels share a few
//! rows, so that a warp's registers stay in the cache.

use super::variables::{Extent, Place, barely_aligned};
use crate::syntax::{Function, Operand, Variable};
use crate::types::Space;

/// The row that takes the results that nobody wants.
pub const SINK: u32 = 0;
/// The row of the carry flag.
pub const CARRY: u32 = 1;
/// What a call takes of the stack besides its variables.
const LINK_BYTES: u64 = 8;

pub struct Frame {
    /// The row of each register. That of one which is never read is the sink.
    pub rows: Vec<u32>,
    /// The first rows, which might be read before they are written.
    pub lasting_rows: usize,
    pub row_count: usize,
    /// The variables in local memory, by their offsets.
    pub locals: Vec<Extent>,
    bytes: u64,
    align: usize,
}

impl Frame {
    pub fn new(function: &Function<'_>, variables: &[Variable<'_>], places: &mut [Place]) -> Self {
        let (rows, lasting_rows, row_count) = allocate_rows(function);
        let mut frame =
            Self { rows, lasting_rows, row_count, locals: Vec::new(), bytes: 0, align: 1 };
        let own_parameters = function.parameters.iter().filter(|_| !function.is_entry);
        for &index in own_parameters.chain(&function.results).chain(&function.declared) {
            let variable = &variables[index];
            // A parameter whose address is taken moves to local memory.
            let is_local = variable.space == Space::Local
                || function.parameters.contains(&index) && is_address_taken(index, function);
            if is_local {
                let start = frame.bytes.next_multiple_of(variable.align as u64);
                frame.locals.push(Extent::new(variable, start));
                frame.bytes = start + variable.bytes as u64;
                frame.align = frame.align.max(variable.align);
                places[index] = Place::Frame(start);
            } else if variable.space == Space::Param {
                places[index] = Place::Registers(frame.row_count as u32);
                frame.row_count += variable.bytes.div_ceil(8);
            }
        }
        frame
    }

    /// The addresses that it takes on a stack that is in use up to `top`.
    pub fn above(&self, top: u64) -> std::ops::Range<u64> {
        let start = barely_aligned(top + LINK_BYTES, self.align);
        start..start + self.bytes
    }

    pub fn most_bytes(&self) -> usize {
        (LINK_BYTES + self.bytes) as usize + 2 * self.align
    }
}

fn is_address_taken(variable: usize, function: &Function<'_>) -> bool {
    function.statements.iter().any(|statement| {
        matches!(statement.name, "mov" | "cvta")
            && matches!(statement.operands[..], [_, Operand::Variable(it, _)] if it == variable)
    })
}

/// The row of each register, the number of lasting rows, and the number of all.
fn allocate_rows(function: &Function<'_>) -> (Vec<u32>, usize, usize) {
    #[derive(Clone, Copy)]
    struct Life {
        /// The statement with the last label before its first use.
        stretch: usize,
        last_use: usize,
        is_lasting: bool,
        is_read: bool,
    }

    let (mut lives, mut stretch) = (vec![None; function.register_bits.len()], 0);
    for (at, statement) in function.statements.iter().enumerate() {
        stretch = if statement.labels.is_empty() { stretch } else { at };
        statement.registers(|register, is_written| {
            let is_lasting = !is_written || statement.guard.is_some();
            let life = lives[register].get_or_insert(Life {
                stretch,
                last_use: at,
                is_lasting,
                is_read: false,
            });
            // A product writes its sums at a later wait.
            life.is_lasting |= life.stretch != stretch || statement.name == "wgmma";
            life.is_read |= !is_written;
            life.last_use = at;
        });
    }
    let (mut rows, mut count) = (vec![SINK; lives.len()], CARRY + 1);
    for (row, life) in rows.iter_mut().zip(&mut lives) {
        if life.take_if(|life| life.is_lasting || !life.is_read).is_some_and(|life| life.is_read) {
            (*row, count) = (count, count + 1);
        }
    }
    let (lasting, mut free) = (count, Vec::new());
    for (at, statement) in function.statements.iter().enumerate() {
        statement.registers(|register, _| {
            if rows[register] == SINK && lives[register].is_some() {
                rows[register] = free.pop().unwrap_or(count);
                count = count.max(rows[register] + 1);
            }
        });
        statement.registers(|register, _| {
            free.extend(
                lives[register].take_if(|life| life.last_use == at).map(|_| rows[register]),
            );
        });
    }
    (rows, lasting as usize, count as usize)
}
