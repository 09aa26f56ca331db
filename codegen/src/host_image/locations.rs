//! Keeps lines and columns out of the image until it is linked, so that moving a line compiles nothing.
//!
//! The checker's reports name `core::panic::Location`s: a file's pointer and length, then a position.

use object::{Object, ObjectSection};

use crate::Location;
use crate::analysis::panics::LOCATION_BYTES;
use crate::llvm::{Module, Value};

/// A line and a column.
pub type Position = [u8; 8];

const POSITION_OFFSET: usize = LOCATION_BYTES - size_of::<Position>();

const SECTION: &str = "kernite_locations";

/// A constant like those that rustc makes.
pub fn add<'c>(module: &Module<'c>, Location { file, line, column }: &Location) -> Value<'c> {
    let constant = |value, align| module.add_constant("location", value, align, 0);
    let text = constant(module.byte_string(format!("{file}\0").as_bytes()), 1);
    let position = [line.to_ne_bytes(), column.to_ne_bytes()];
    constant(record(module, text, file.len(), position.as_flattened()), align_of::<usize>())
}

fn record<'c>(module: &Module<'c>, file: Value<'c>, len: usize, position: &[u8]) -> Value<'c> {
    let numbers = module.byte_string(&[&len.to_ne_bytes(), position].concat());
    module.packed_struct([file, numbers])
}

/// Moves the locations into a section, and leaves each with its position's index in the result.
pub fn take_out(module: &Module) -> Vec<Position> {
    let mut positions = Vec::new();
    for variable in module.variables() {
        if module.size_of(variable.value_type()) == LOCATION_BYTES
            && variable.align() == align_of::<usize>()
            && let Some(contents) = module.contents(variable)
            && let [(0, file)] = contents.addresses[..]
            && module.bytes_at(file).is_some_and(|name| name.ends_with(b".rs\0"))
            && let len = contents.word(size_of::<usize>())
            && let indexed = record(module, file, len, &positions.len().to_ne_bytes())
            && indexed.ty() == variable.value_type()
        {
            positions.push(contents.array(POSITION_OFFSET));
            variable.as_global().set_initializer(&indexed);
            variable.as_global().set_externally_initialized(true);
            variable.as_global().set_section(Some(SECTION));
        }
    }
    positions
}

/// Puts the positions into the linked `library`.
pub fn fill_in(library: &mut [u8], positions: &[Position]) {
    let file = object::File::parse(&*library).expect("the linker writes ELF");
    let Some((start, len)) = file.section_by_name(SECTION).and_then(|it| it.file_range()) else {
        return;
    };
    for record in library[start as usize..][..len as usize].chunks_exact_mut(LOCATION_BYTES) {
        let position: &mut Position = record.last_chunk_mut().expect("a location ends with one");
        *position = positions[usize::from_ne_bytes(*position)];
    }
}
