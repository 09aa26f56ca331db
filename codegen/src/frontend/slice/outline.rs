//! Lists the items of a crate's source, before any macro or `cfg` is applied.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::mentions::Mentions;
use super::tokens::{self, LIFETIME, Token, WORD, inside, outermost, text};

/// Any other may rewrite a module, or move its files.
const MODULE_ATTRIBUTES: [&str; 9] =
    ["allow", "cfg", "deny", "deprecated", "doc", "expect", "forbid", "macro_use", "warn"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    /// A function, a constant or a static.
    Value,
    /// A struct, an enum or a union.
    Type,
    /// A `type` item.
    Alias,
    Trait,
    Impl,
    /// A `use` or an `extern crate`.
    Import,
    /// The definition of a macro.
    Rules,
    /// The call of a macro, or any other tokens that are not understood.
    #[default]
    Macro,
    /// What opens a module or an `extern` block, or is an attribute of one.
    Frame,
    /// The body of a function that has one instance, and on which no type or constant can depend.
    Body,
}

#[derive(Default)]
pub struct Item {
    pub kind: Kind,
    /// The names by which other code gets at it. Those of an `impl` are the words of its header.
    pub names: Vec<&'static str>,
    /// The last name of the type that an `impl` is for, and whether a path leads to it.
    pub subject: (&'static str, bool),
    /// Without what its bodies mention.
    pub mentions: Mentions<'static>,
    /// The macros among its own attributes.
    pub attributes: Vec<&'static str>,
    /// Whether an `impl` may be hidden in it.
    pub holds_impl: bool,
    pub file: usize,
    pub module: usize,
    /// The bytes that can go. There are none if that would move the columns of what follows.
    pub bytes: Option<Range<usize>>,
    /// The item that a body is in, or else this item.
    pub owner: usize,
    pub bodies: Range<usize>,
}

#[derive(Default)]
pub struct Outline {
    /// The path and the text of each module that `mod` items lead to.
    pub files: Vec<(PathBuf, &'static str)>,
    pub items: Vec<Item>,
    pub modules: usize,
}

/// Where some tokens are.
#[derive(Clone, Copy)]
struct Place<'a> {
    file: usize,
    module: usize,
    /// The folder of the module's children.
    folder: &'a Path,
}

impl Outline {
    /// That of the crate whose root is the file `root`, if all its delimiters have partners.
    pub fn of_crate(root: &Path) -> Option<Self> {
        let mut outline = Self::default();
        outline.add_file(root, root.parent()?).map(|()| outline)
    }

    /// Adds a file that reaches the crate in another way, as by `include!`. It stays as it is.
    pub fn add_unknown(&mut self, path: &Path) -> Option<()> {
        let mentions = Mentions::of(&tokens::split(fs::read_to_string(path).ok()?.leak())?);
        let (owner, module) = (self.items.len(), self.modules);
        self.items.push(Item { mentions, owner, module, ..Item::default() });
        self.modules += 1;
        Some(())
    }

    fn add_file(&mut self, path: &Path, folder: &Path) -> Option<()> {
        let source = &*fs::read_to_string(path).ok()?.leak();
        self.files.push((path.into(), source));
        self.add_module(&tokens::split(source)?, 0, self.files.len() - 1, folder)
    }

    /// The module's first item starts at the byte `start`.
    fn add_module(
        &mut self,
        mut tokens: &[Token<'static>],
        mut start: usize,
        file: usize,
        folder: &Path,
    ) -> Option<()> {
        let place = Place { file, module: self.modules, folder };
        self.modules += 1;
        while !tokens.is_empty() {
            let (keyword, len) = measure(tokens);
            self.add_item(&tokens[..len], keyword, start, place)?;
            (start, tokens) = (tokens[len - 1].end, &tokens[len..]);
        }
        Some(())
    }

    fn add_item(
        &mut self,
        tokens: &[Token<'static>],
        keyword: usize,
        start: usize,
        Place { file, module, folder }: Place,
    ) -> Option<()> {
        let (word, name) = (text(tokens, keyword), text(tokens, keyword + 1));
        let last = outermost(tokens).last()?;
        let (head, block) = (&tokens[keyword.min(last)..last], inside(&tokens[last..]));
        let mut attributes = Mentions::of(&tokens[..keyword]).macros;
        let is_module = word == "mod" && attributes.iter().all(|it| MODULE_ATTRIBUTES.contains(it));

        let (kind, mut names) = match word {
            "static" if name == "mut" => (Kind::Value, vec![text(tokens, keyword + 2)]),
            "fn" | "const" | "static" => (Kind::Value, vec![name]),
            "struct" | "union" => (Kind::Type, vec![name]),
            "enum" => (Kind::Type, [vec![name], variants(block)].concat()),
            "type" => (Kind::Alias, vec![name]),
            "trait" if members(block).all(|(it, keyword)| text(it, keyword + 1) != "!") => {
                let members = members(block).map(|(it, keyword)| text(it, keyword + 1));
                (Kind::Trait, [name].into_iter().chain(members).collect())
            }
            "impl" => (Kind::Impl, Mentions::of(head).words),
            "use" | "crate" => (Kind::Import, leaves(&tokens[keyword..])),
            "macro_rules" => (Kind::Rules, Vec::new()),
            "#" | "{" | "embed_kernels" => (Kind::Frame, Vec::new()),
            _ if is_module => (Kind::Frame, Vec::new()),
            _ => (Kind::Macro, Vec::new()),
        };
        let (subject, mut bodies) = (subject(head), Vec::new());
        if word == "fn" {
            bodies.extend(body(tokens, keyword));
        } else if kind == Kind::Impl {
            let mut offset = last + 1;
            for (member, keyword) in members(block) {
                attributes.extend(Mentions::of(&member[..keyword]).macros);
                let found = body(member, keyword).filter(|_| !is_generic(&head[1..]));
                bodies.extend(found.map(|(name, it)| (name, offset + it.start..offset + it.end)));
                offset += member.len();
            }
        }

        let (mut mentions, mut from) = (Mentions::default(), 0);
        for (_, body) in &bodies {
            mentions.add(&tokens[from..body.start]);
            from = body.end;
        }
        mentions.add(&tokens[from..if is_module { last } else { tokens.len() }]);
        if kind == Kind::Type {
            // Those of fields and variants only inform the derives.
            mentions.macros.retain(|it| attributes.contains(it) || is_called(tokens, it));
        }
        names.extend(&mentions.definitions);

        let (source, owner) = (self.files[file].1, self.items.len());
        let bytes = |start: usize, end: usize| {
            let rest = source[end..].trim_start_matches([' ', '\t', '\r', '}']);
            (rest.is_empty() || rest.starts_with('\n') || rest.starts_with("//"))
                .then_some(start..end)
        };
        let impls = mentions.words.iter().filter(|&&word| word == "impl").count();
        let declared = if matches!(word, "fn" | "impl") { head } else { &[] };
        self.items.push(Item {
            holds_impl: impls > declared.iter().filter(|it| it.text == "impl").count(),
            bytes: bytes(start, tokens[tokens.len() - 1].end),
            bodies: owner + 1..owner + 1 + bodies.len(),
            ..Item {
                kind,
                names,
                subject,
                mentions,
                attributes,
                file,
                module,
                owner,
                ..Item::default()
            }
        });
        for (name, body) in bodies {
            let mentions = Mentions::of(&tokens[body.clone()]);
            self.items.push(Item {
                kind: Kind::Body,
                names: vec![name],
                holds_impl: mentions.words.contains(&"impl"),
                // An inner attribute could remove the function.
                bytes: bytes(tokens[body.start].end, tokens[body.end - 1].end)
                    .filter(|_| text(tokens, body.start + 2) != "!"),
                ..Item { mentions, file, module, owner, ..Item::default() }
            });
        }

        let folder = &folder.join(name);
        if is_module && tokens[last].kind == b'{' {
            self.add_module(block, tokens[last].end, file, folder)?;
        } else if is_module {
            // A `cfg` may hide that there is neither. Two `cfg`s may each declare it.
            let paths = [folder.with_extension("rs"), folder.join("mod.rs")];
            if let Some(path) = paths.iter().find(|path| path.exists())
                && self.files.iter().all(|(known, _)| known.as_os_str() != path.as_os_str())
            {
                self.add_file(path, folder)?;
            }
        }
        Some(())
    }
}

/// The index of the first item's keyword or macro, and the number of its tokens.
fn measure(tokens: &[Token]) -> (usize, usize) {
    if text(tokens, 0) == "#" && text(tokens, 1) == "!" {
        return (0, tokens.get(2).map_or(2, |group| 2 + group.len));
    }
    let is_keyword = |&at: &usize| match (tokens[at].text, text(tokens, at + 1)) {
        ("const", next) => !matches!(next, "fn" | "unsafe" | "async" | "extern"),
        ("pub" | "unsafe" | "async" | "extern", _) | (_, ":") => {
            tokens[at].text == "use" || tokens[at].text == "impl"
        }
        _ => matches!(tokens[at].kind, WORD | b'{' | b';'),
    };
    let keyword = outermost(tokens).find(is_keyword).unwrap_or(0);
    let has_block = !matches!(text(tokens, keyword), "const" | "static" | "type" | "use");
    let rest = &tokens[keyword..];
    let is_end = |&at: &usize| match rest[at].kind {
        // Braces may also hold a generic argument, or the input of a macro in a signature.
        b'{' => {
            let is_input = at > 2 && rest[at - 1].kind == b'!' && rest[at - 2].kind == WORD;
            has_block && !is_input && !matches!(text(rest, at + rest[at].len), ">" | ",")
        }
        kind => kind == b';',
    };
    (keyword, keyword + outermost(rest).find(is_end).map_or(rest.len(), |at| at + rest[at].len))
}

/// The tokens of each item of an `impl` or a trait, and the index of its keyword.
fn members<'t, 's>(mut block: &'t [Token<'s>]) -> impl Iterator<Item = (&'t [Token<'s>], usize)> {
    std::iter::from_fn(move || {
        let (keyword, len) = (!block.is_empty()).then(|| measure(block))?;
        Some((block.split_off(..len)?, keyword))
    })
}

/// The name of a `function` and the tokens of its body, if that is of [`Kind::Body`].
fn body<'s>(function: &[Token<'s>], keyword: usize) -> Option<(&'s str, Range<usize>)> {
    let last = outermost(function).last()?;
    let is_plain = text(function, keyword) == "fn"
        && function[last].kind == b'{'
        && !function[..keyword].iter().any(|it| matches!(it.text, "const" | "async"))
        && !is_generic(function.get(keyword + 2..)?)
        // A macro there could stand for `impl Trait`.
        && !function[keyword..last].windows(2).any(|it| it[0].text == "impl" || it[0].kind == WORD && it[1].kind == b'!');
    is_plain.then(|| (text(function, keyword + 1), last..function.len()))
}

/// Whether `tokens` start with generic parameters that are not all lifetimes.
fn is_generic(tokens: &[Token]) -> bool {
    let mut rest = tokens.iter().skip(1).map(|it| it.kind);
    text(tokens, 0) == "<"
        && rest.find(|it| !matches!(*it, LIFETIME | b',' | b':' | b'+')) != Some(b'>')
}

/// See [`Item::subject`]. It has no name if it is not a path, as `&T` and `dyn T` are not.
fn subject<'s>(header: &[Token<'s>]) -> (&'s str, bool) {
    let (mut depth, mut outer) = (0, Vec::new());
    for at in outermost(header).skip(1).take_while(|&at| header[at].text != "where") {
        match (header[at].kind, header[at].text) {
            (b'<', _) => depth += 1,
            (b'>', _) if header[at - 1].kind != b'-' => depth -= 1,
            (_, "for") if depth == 0 => outer.clear(),
            (_, text) if depth == 0 => outer.push(text),
            _ => {}
        }
    }
    match outer[..] {
        [name] => (name, false),
        [first, .., ":", name] if !matches!(first, ":" | "&" | "*" | "dyn") => (name, true),
        _ => ("", false),
    }
}

fn variants<'s>(block: &[Token<'s>]) -> Vec<&'s str> {
    outermost(block).filter(|&at| block[at].kind == WORD).map(|at| block[at].text).collect()
}

/// The last name of each path of an import. That of a glob is `*`.
fn leaves<'s>(import: &[Token<'s>]) -> Vec<&'s str> {
    let pairs = import.windows(2).filter(|it| matches!(it[0].kind, WORD | b'*'));
    pairs.filter(|it| matches!(it[1].kind, b',' | b'}' | b';')).map(|it| it[0].text).collect()
}

fn is_called(tokens: &[Token], name: &str) -> bool {
    tokens.windows(2).any(|it| it[1].kind == b'!' && it[0].text == name)
}
