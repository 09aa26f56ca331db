//! Files that are trusted only if they are whole and were stored under the same key.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use nanoserde::{DeBin, DeBinErr, SerBin};
use walkdir::WalkDir;

use super::failure::{Failure, Result};

/// A hash of `bytes` that is the same in every build.
pub fn digest(bytes: &[u8]) -> u128 {
    twox_hash::XxHash3_128::oneshot(bytes)
}

/// Changes when the file at `path` is written.
pub fn stamp(path: &Path) -> String {
    format!("{path:?} {:?}", path.metadata().ok().map(|file| (file.len(), file.modified().ok())))
}

/// Changes when a file under `folder` is written, added or removed.
pub fn stamp_all(folder: &Path) -> String {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| stamp(entry.path())).collect()
}

fn seal(key: &str, contents: &[u8]) -> [u8; 16] {
    (digest(key.as_bytes()) ^ digest(contents).rotate_left(1)).to_le_bytes()
}

pub fn load_bytes(path: &Path, key: &str) -> Option<Vec<u8>> {
    let mut contents = fs::read(path).ok()?;
    let found = contents.split_off(contents.len().checked_sub(size_of::<u128>())?);
    (found == seal(key, &contents)).then_some(contents)
}

pub fn store_bytes(path: &Path, key: &str, contents: &[u8]) -> Result<()> {
    fs::write(path, [contents, &seal(key, contents)].concat()).map_err(Failure::io("write", path))
}

pub fn load<T: DeBin>(path: &Path, key: &str) -> Option<T> {
    T::deserialize_bin(&load_bytes(path, key)?).ok()
}

pub fn store(path: &Path, key: &str, value: &impl SerBin) -> Result<()> {
    store_bytes(path, key, &value.serialize_bin())
}

/// Removes the entries of `folder` that are not `used`.
pub fn keep_only(folder: &Path, used: &HashSet<PathBuf>) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    for stale in entries.filter(|entry| !used.contains(entry)) {
        let _ = fs::remove_file(stale);
    }
}

/// Stands for a `Vec<u8>`, which would be stored a byte at a time by unoptimised code.
pub struct Bytes(Vec<u8>);

impl From<&Vec<u8>> for Bytes {
    fn from(bytes: &Vec<u8>) -> Self {
        Self(bytes.clone())
    }
}

impl From<&Bytes> for Vec<u8> {
    fn from(bytes: &Bytes) -> Self {
        bytes.0.clone()
    }
}

impl SerBin for Bytes {
    fn ser_bin(&self, output: &mut Vec<u8>) {
        self.0.len().ser_bin(output);
        output.extend_from_slice(&self.0);
    }
}

impl DeBin for Bytes {
    fn de_bin(offset: &mut usize, input: &[u8]) -> std::result::Result<Self, DeBinErr> {
        let len = usize::de_bin(offset, input)?;
        let bytes = input[*offset..].get(..len).ok_or(DeBinErr::new(*offset, len, input.len()))?;
        *offset += len;
        Ok(Self(bytes.to_vec()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_entry_with_the_same_key_loads() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("entry");
        store_bytes(&path, "key", b"some contents").unwrap();
        assert_eq!(load_bytes(&path, "key").unwrap(), b"some contents");
        assert_eq!(load_bytes(&path, "other key"), None);

        let whole = fs::read(&path).unwrap();
        for len in 0..whole.len() {
            fs::write(&path, &whole[..len]).unwrap();
            assert_eq!(load_bytes(&path, "key"), None, "cut to {len} bytes");
        }
    }
}
