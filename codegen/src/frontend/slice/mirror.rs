//! A tree in which rustc finds other text for some files, and links to all the rest.

use std::collections::HashSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Where the absolute `path` is in the mirror at `root`.
pub fn reflect(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

/// Makes the mirror at `root`. Nothing outside `home`, where rustc runs, is linked.
pub fn write(root: &Path, home: &Path, files: &[(PathBuf, String)]) -> io::Result<()> {
    let _ = fs::remove_dir_all(root);
    let folders: HashSet<_> =
        files.iter().flat_map(|(path, _)| path.ancestors().skip(1)).chain([home]).collect();
    folders.iter().try_for_each(|folder| fs::create_dir_all(reflect(root, folder)))?;
    files.iter().try_for_each(|(path, text)| fs::write(reflect(root, path), text))?;
    for folder in folders.into_iter().filter(|folder| folder.starts_with(home)) {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            match symlink(&path, reflect(root, &path)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                other => other?,
            }
        }
    }
    Ok(())
}
