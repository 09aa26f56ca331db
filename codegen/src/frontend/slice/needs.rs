//! Decides by their names which items the device pass needs.
//!
//! A function that is missing shows as an error or a marker. What could go unnoticed always stays:
//! the launches that make instances, each `impl` of a type that stays, and the macros' own items.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::graph::{Graph, Index, Set, closure, get, once};
use super::launchers;
use super::outline::{Item, Kind, Outline};
use super::tokens::Token;

/// A kernel is guessed to call a function that it names, unless more than this many have the name.
const MOST_NAMESAKES: usize = 3;

/// What a slice is for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// The crate's kernel instances. These dependencies may have generic kernels too.
    Kernels(&'a [String]),
    /// The functions and statics in whose paths these names are.
    Library(&'a [String]),
}

/// The items and the bodies that stay, given the bodies that kernels are known to have `reached`.
///
/// `None` stands for the whole crate.
pub fn find(outline: &Outline, purpose: Purpose, reached: Vec<usize>) -> Option<Set> {
    let items = &outline.items[..];
    let graph = Graph::new(items);
    let is_unclear = |Item { mentions, .. }: &Item| {
        mentions.pastes && graph.has_unknown(&mentions.macros)
            || mentions
                .includes
                .iter()
                .any(|(name, input)| includes_unclearly(outline, name, input))
    };
    if items.iter().any(is_unclear) {
        return None;
    }
    // These may affect code that does not name them, so they stay whole.
    let hiding = graph.through_macros(|it| it.holds_impl || graph.has_unknown(&it.mentions.macros));
    let pinned = graph.through_macros(Graph::is_root);
    let (launching, roots) = match purpose {
        Purpose::Kernels(dependencies) => {
            let kernels = graph.all(|it| it.mentions.macros.contains(&"kernel"));
            (launchers::find(&graph, dependencies, &hiding)?, kernels)
        }
        Purpose::Library(names) => {
            (Set::new(), names.iter().flat_map(|name| graph.declarers(name)).collect())
        }
    };
    let whole = [launching, hiding, pinned]
        .into_iter()
        .flatten()
        .flat_map(|it| items[it].bodies.clone().chain([it]));
    let called = graph.called([roots, reached].concat(), purpose);
    Some(graph.named_by(whole.chain(called).collect(), purpose))
}

/// Whether a file that is included may be one that is cut, or may be code under another extension.
fn includes_unclearly(outline: &Outline, name: &str, input: &[Token]) -> bool {
    let last = input.iter().rfind(|it| it.text.ends_with('"'));
    let file = Path::new(last.map_or("", |it| it.text.trim_matches(['r', '#']).trim_matches('"')));
    let is_module = outline.files.iter().any(|(path, _)| path.file_name() == file.file_name());
    let is_absolute = input.iter().any(|it| it.text == "env");
    let may_be_computed = input.len() > 1 && file.extension().is_none_or(|it| it == "rs");
    matches!(name, "include" | "path") && file.extension() != Some("rs".as_ref())
        || !is_absolute && (may_be_computed || is_module)
}

impl Graph<'_> {
    /// A guess at what the items `first` call. A wrong one costs only time.
    fn called(&self, first: Vec<usize>, purpose: Purpose) -> Set {
        let mut bodies = Index::new();
        for index in self.all(|it| it.kind == Kind::Body) {
            bodies.entry(self.items[index].names[0]).or_default().push(index);
        }
        let wanted = if let Purpose::Library(names) = purpose { names } else { &[] };
        let rare =
            |found: Vec<usize>| if found.len() > MOST_NAMESAKES { Vec::new() } else { found };
        let first =
            [first, wanted.iter().flat_map(|name| rare(get(&bodies, name))).collect()].concat();
        let mut seen = HashSet::new();
        closure(first, |index| {
            let item = &self.items[index];
            let mut next = once(&mut seen, &item.mentions.words, |word| {
                [rare(get(&self.named, word)), rare(get(&bodies, word)), get(&self.impls, word)]
                    .concat()
            });
            // The methods of a trait may be called as operators.
            if item.attributes.contains(&"kernel")
                || item.kind == Kind::Impl && item.names.contains(&"for")
            {
                next.extend(item.bodies.clone());
            }
            next
        })
    }

    /// The items `first`, those that cannot go, and all that they name.
    fn named_by(&self, mut first: Vec<usize>, purpose: Purpose) -> Set {
        let mut numbered = HashMap::<_, Vec<_>>::new();
        for (index, item) in self.items.iter().enumerate() {
            let can_go = match item.kind {
                Kind::Impl => self.is_beside_its_type(index),
                Kind::Import => self.imports_no_trait(item),
                Kind::Value => !matches!(item.names[0], "_" | "main"),
                kind => kind != Kind::Frame,
            };
            if !can_go || item.bytes.is_none() {
                first.push(index);
            }
            if item.kind == Kind::Impl || item.kind == Kind::Type && !item.attributes.is_empty() {
                numbered.entry(item.module).or_default().push(index);
            }
        }
        let mut seen = HashSet::new();
        closure(first, |index| {
            let item = &self.items[index];
            let mut next = once(&mut seen, &item.mentions.words, |word| self.declarers(word));
            next.push(item.owner);
            // rustc numbers a module's `impl`s, and the number is in each symbol and `TypeId` within.
            let is_derived = item.kind == Kind::Type && matches!(purpose, Purpose::Library(_));
            if item.kind == Kind::Impl || is_derived || self.is_opaque(item) {
                next.extend(numbered.remove(&item.module).unwrap_or_default());
            }
            next
        })
    }

    fn imports_no_trait(&self, import: &Item) -> bool {
        let words = &import.mentions.words;
        let root = words.iter().skip_while(|&&word| word != "use").nth(1);
        matches!(root, Some(&("crate" | "self" | "super")))
            && !words.contains(&"as")
            && import.names.iter().all(|name| {
                self.is_one_of(name, &[Kind::Value, Kind::Type, Kind::Alias])
                    && !self.is_one_of(name, &[Kind::Trait])
            })
    }
}
