//! Gives the device pass a copy of a crate's source without the host code that no kernel needs.
//!
//! rustc would otherwise check all that code again, and generate it. What stays keeps its line, its
//! column, its symbol and its `TypeId`. A function that is only named keeps its signature, and
//! calls a marker. No image is made while a kernel reaches a marker, so none can lack a body.

mod graph;
mod launchers;
mod mentions;
pub mod mirror;
mod needs;
mod outline;
mod tokens;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

pub use self::needs::Purpose;
use self::outline::{Item, Kind, Outline};
use crate::digest;

/// Opens the name of each marker. The rest tells its function from most others.
pub const MARKER_PREFIX: &str = "kernite.omitted.";

/// Less than this is not worth the risk of a second pass.
const LEAST_BYTES: usize = 2 << 10;

/// The markers that kernels have reached, in this build or an earlier one.
pub type Reached = BTreeSet<String>;

/// The path and the new text of each module of the crate at `root`, or `None` if all of it stays.
///
/// The files `others` are part of the crate too, though no `mod` item is known to lead to them.
pub fn cut(
    root: &Path,
    others: &[String],
    reached: &Reached,
    purpose: Purpose,
) -> Option<Vec<(PathBuf, String)>> {
    let mut outline = Outline::of_crate(root)
        .filter(|_| !root.components().any(|it| it == Component::ParentDir))?;
    others.iter().try_for_each(|path| outline.add_unknown(path.as_ref()))?;
    let marker = |item: &Item| {
        let (path, owner) = (&outline.files[item.file].0, &outline.items[item.owner]);
        let key = [&*path.to_string_lossy(), owner.subject.0, item.names[0]].join(" ");
        format!("{MARKER_PREFIX}{:x}", digest(key.as_bytes()) as u64)
    };
    let items = || outline.items.iter().enumerate();
    let is_reached = |item: &Item| {
        item.kind == Kind::Body && !reached.is_empty() && reached.contains(&marker(item))
    };
    let reached = items().filter(|(_, item)| is_reached(item)).map(|(index, _)| index);
    let needed = needs::find(&outline, purpose, reached.collect())?;

    // For each file, its new text and how far that has come in the old.
    let mut files = vec![(String::new(), 0); outline.files.len()];
    let mut saved = 0;
    for (index, item) in items().filter(|(index, _)| !needed.contains(index)) {
        if index != item.owner && !needed.contains(&item.owner) {
            continue;
        }
        let ((text, done), source, bytes) =
            (&mut files[item.file], outline.files[item.file].1, item.bytes.clone()?);
        *text += &source[std::mem::replace(done, bytes.end)..bytes.start];
        if item.kind == Kind::Body {
            let marker = marker(item);
            *text += &format!(
                "unsafe extern \"C\" {{ #[link_name = {marker:?}] safe fn omitted() -> !; }} omitted() }}"
            );
        }
        saved += bytes.len();
        *text += &"\n".repeat(source[bytes].matches('\n').count());
    }
    // All crates share the bitcode of a whole library, and each would compile a slice of its own.
    let all: usize = outline.files.iter().map(|(_, source)| source.len()).sum();
    let is_worthwhile =
        saved >= LEAST_BYTES && (matches!(purpose, Purpose::Kernels(_)) || 2 * saved > all);
    let files = outline.files.into_iter().zip(files);
    is_worthwhile.then(|| {
        files.map(|((path, source), (text, done))| (path, text + &source[done..])).collect()
    })
}
