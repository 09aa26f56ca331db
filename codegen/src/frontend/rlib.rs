//! Reading an rlib: the symbols that it defines, and the bitcode that it may hold.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ReadCache};

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

/// Those of `symbols` that the rlib defines, or `None` if it cannot be read.
pub fn defined(path: &Path, symbols: &HashSet<String>) -> Option<HashSet<String>> {
    let data = ReadCache::new(File::open(path).ok()?);
    let index = ArchiveFile::parse(&data).ok()?.symbols().ok()?;
    let names =
        index.into_iter().flatten().filter_map(|symbol| str::from_utf8(symbol.ok()?.name()).ok());
    Some(names.filter(|&name| symbols.contains(name)).map(String::from).collect())
}

/// The bitcode of each object that defines one of `symbols`. The host's optimiser has been over it.
pub fn bitcode(path: &Path, symbols: &HashSet<String>) -> Option<Vec<Vec<u8>>> {
    let data = ReadCache::new(File::open(path).ok()?);
    let archive = ArchiveFile::parse(&data).ok()?;
    let index = archive.symbols().ok()??.flatten();
    let wanted = index
        .filter(|symbol| str::from_utf8(symbol.name()).is_ok_and(|name| symbols.contains(name)));
    let mut seen = HashSet::new();
    let objects = wanted.map(|symbol| symbol.offset()).filter(|offset| seen.insert(offset.0));
    let read = |offset| {
        let object = archive.member(offset).ok()?.data(&data).ok()?;
        if object.starts_with(BITCODE_MAGIC) {
            return Some(object.to_vec());
        }
        Some(object::File::parse(object).ok()?.section_by_name(".llvmbc")?.data().ok()?.to_vec())
    };
    Some(objects.filter_map(read).collect())
}
