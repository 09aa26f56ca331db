//! Makes a generic processor's code object into that of one member of its family.
//!
//! A loader knows the generic names only from version 6 of the format, which ROCm 6.3 refuses. The
//! instructions are the same in both versions. The runtime stamps the siblings' names in turn.

use kernite_abi::amd::{NAME_PREFIX, NUMBER_OFFSET, number};
use object::elf::{FileHeader64, NoteHeader64, PT_NOTE, ProgramHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as Le, U32, U64, from_bytes_mut, slice_from_bytes_mut};
use rmpv::Value;

/// The note's header, and its owner's name with padding.
const DESCRIPTION_OFFSET: usize = size_of::<NoteHeader64<Le>>() + 8;

/// `None` if `code` is not as the linker leaves it.
pub fn name(mut code: Vec<u8>, processor: &str) -> Option<Vec<u8>> {
    let header = *FileHeader64::<Le>::parse(&*code).ok()?;
    let (index, note) = header.sections(Le, &*code).ok()?.section_by_name(Le, b".note")?;
    let (start, old_size) = note.file_range(Le)?;
    let note = code.get_mut(start as usize..)?.get_mut(..old_size as usize)?;

    let (head, description) = note.split_at_mut_checked(DESCRIPTION_OFFSET)?;
    let Value::Map(mut fields) = rmpv::decode::read_value(&mut &*description).ok()? else {
        return None;
    };
    let (_, target) = fields.iter_mut().find(|(key, _)| key.as_str() == Some("amdhsa.target"))?;
    *target = format!("{NAME_PREFIX}{processor}").into();
    let mut renamed = Vec::new();
    rmpv::encode::write_value(&mut renamed, &Value::Map(fields)).ok()?;

    // A member's name is shorter than its family's, so the note shrinks where it is.
    description.fill(0);
    description.get_mut(..renamed.len())?.copy_from_slice(&renamed);
    from_bytes_mut::<NoteHeader64<Le>>(head).ok()?.0.n_descsz = U32::new(Le, renamed.len() as u32);
    let size = U64::new(Le, (DESCRIPTION_OFFSET + renamed.len().next_multiple_of(4)) as u64);

    let sections = code.get_mut(header.e_shoff(Le) as usize..)?;
    slice_from_bytes_mut::<SectionHeader64<Le>>(sections, index.0 + 1).ok()?.0[index.0].sh_size =
        size;
    let (segments, count) = (code.get_mut(header.e_phoff(Le) as usize..)?, header.e_phnum(Le));
    let (segments, _) = slice_from_bytes_mut::<ProgramHeader64<Le>>(segments, count.into()).ok()?;
    let segment = segments.iter_mut().find(|it| it.p_type.get(Le) == PT_NOTE)?;
    (segment.p_filesz, segment.p_memsz) = (size, size);

    code[NUMBER_OFFSET] = number(processor)?;
    Some(code)
}
