//! Which items of an outline have which names, and which mention them.
//!
//! Names ignore modules, so two items of one name count as one.

use std::collections::{HashMap, HashSet};

use super::outline::{Item, Kind};

/// Macros, attributes and derives that make nothing but an expression, or an `impl` for their own item.
const CONTAINED: &str = "\
    addr_of addr_of_mut assert assert_eq assert_ne cfg column concat dbg debug_assert debug_assert_eq \
    debug_assert_ne env eprint eprintln file format format_args include_bytes include_str line matches \
    module_path offset_of option_env panic pin print println stringify thread_local todo unimplemented \
    unreachable vec write writeln \
    allow cold deny deprecated doc expect forbid ignore inline macro_export macro_use must_use non_exhaustive repr \
    should_panic target_feature test track_caller warn \
    Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd \
    amdgpu args field ptx shared specialize \
    anyhow bail debug ensure error info json serde trace Deserialize Error Pod Serialize Zeroable";

/// Those that make no name either, but whose items count even if nothing names them.
const ROOTS: &[&str] = &[
    "constant",
    "embed_kernels",
    "kernel",
    "DeviceCopy",
    "Globals",
    "KernelArgs",
    "export_name",
    "global_allocator",
    "link_section",
    "main",
    "no_mangle",
    "panic_handler",
    "unsafe",
    "used",
];

pub type Set = HashSet<usize>;
pub type Index<'a> = HashMap<&'a str, Vec<usize>>;

pub struct Graph<'a> {
    pub items: &'a [Item],
    /// The items that have each name, without bodies and `impl`s.
    pub named: Index<'a>,
    /// The items that mention each word, themselves or in a body.
    pub users: Index<'a>,
    /// The `impl`s that are in the module of their type, by its name.
    pub impls: Index<'a>,
    /// The macros that are listed above, or that the crate defines.
    known: HashSet<&'a str>,
}

/// `pending`, and all that `next` leads to from there.
pub fn closure(mut pending: Vec<usize>, mut next: impl FnMut(usize) -> Vec<usize>) -> Set {
    let mut seen = Set::new();
    while let Some(item) = pending.pop() {
        if seen.insert(item) {
            pending.extend(next(item));
        }
    }
    seen
}

/// What `find` gives for each of `words` that is not yet `seen`.
pub fn once<'a>(
    seen: &mut HashSet<&'a str>,
    words: &[&'a str],
    find: impl FnMut(&'a str) -> Vec<usize>,
) -> Vec<usize> {
    words.iter().copied().filter(|word| seen.insert(word)).flat_map(find).collect()
}

pub fn get(index: &Index, word: &str) -> Vec<usize> {
    index.get(word).cloned().unwrap_or_default()
}

impl<'a> Graph<'a> {
    pub fn new(items: &'a [Item]) -> Self {
        let (mut named, mut users, mut impls) = (Index::new(), Index::new(), Index::new());
        let mut known = HashSet::from_iter(CONTAINED.split(' ').chain(ROOTS.iter().copied()));
        for (index, item) in items.iter().enumerate() {
            for word in &item.mentions.words {
                users.entry(word).or_default().push(item.owner);
            }
            if !matches!(item.kind, Kind::Body | Kind::Impl) {
                item.names.iter().for_each(|name| named.entry(name).or_default().push(index));
            }
            for name in &item.mentions.definitions {
                known.insert(*name);
                named.entry(name).or_default().push(item.owner);
            }
        }
        for (index, item) in items.iter().enumerate().filter(|(_, it)| it.kind == Kind::Impl) {
            let (name, has_path) = item.subject;
            let mut namesakes = get(&named, name)
                .into_iter()
                .map(|it| &items[it])
                .filter(|it| it.module == item.module)
                .peekable();
            if !has_path
                && namesakes.peek().is_some()
                && namesakes.all(|it| it.kind == Kind::Type && it.names[0] == name)
            {
                impls.entry(name).or_default().push(index);
            }
        }
        Self { items, named, users, impls, known }
    }

    pub fn all(&self, is_wanted: impl Fn(&Item) -> bool) -> Vec<usize> {
        (0..self.items.len()).filter(|&it| is_wanted(&self.items[it])).collect()
    }

    /// The items that are wanted, or that have a body that is.
    pub fn owners(&self, is_wanted: impl Fn(&Item) -> bool) -> Vec<usize> {
        self.all(is_wanted).into_iter().map(|it| self.items[it].owner).collect()
    }

    /// The items that come with a name.
    pub fn declarers(&self, word: &str) -> Vec<usize> {
        [get(&self.named, word), get(&self.impls, word)].concat()
    }

    pub fn is_one_of(&self, word: &str, kinds: &[Kind]) -> bool {
        get(&self.named, word).into_iter().any(|it| kinds.contains(&self.items[it].kind))
    }

    pub fn is_beside_its_type(&self, index: usize) -> bool {
        self.impls.get(self.items[index].subject.0).is_some_and(|all| all.contains(&index))
    }

    pub fn has_unknown(&self, macros: &[&str]) -> bool {
        macros.iter().any(|name| !self.known.contains(name))
    }

    /// Whether `item` counts even if nothing names it.
    pub fn is_root(item: &Item) -> bool {
        item.kind == Kind::Macro || item.mentions.macros.iter().any(|name| ROOTS.contains(name))
    }

    /// Whether `item` may expand to items whose names are not known.
    pub fn is_opaque(&self, item: &Item) -> bool {
        item.kind == Kind::Macro || self.has_unknown(&item.attributes)
    }

    /// The items that are wanted, or that call a macro that is.
    pub fn through_macros(&self, is_wanted: impl Fn(&Item) -> bool) -> Set {
        closure(self.owners(is_wanted), |index| {
            let macros = self.with_bodies(index).flat_map(|it| &it.mentions.definitions);
            macros.flat_map(|name| get(&self.users, name)).collect()
        })
    }

    /// An item, and then its bodies.
    pub fn with_bodies(&self, index: usize) -> impl Iterator<Item = &'a Item> {
        self.items[index..self.items[index].bodies.end.max(index + 1)].iter()
    }
}
