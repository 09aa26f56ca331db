//! Prints the public API of the `kernite` crate, for `.ci/api`.
//!
//! Only rustdoc knows what macros make and which types are `Send` and `Sync`, and on stable Rust it
//! writes only HTML. So this parses its pages, and panics at one that lacks what it should have.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

/// The other features add no item, and need libraries that may be absent.
const FEATURES: &str = "half,cudarc-0_19,python";

/// The sections that list the crate's own implementations of traits.
const TRAIT_SECTIONS: [&str; 3] = ["trait-implementations", "foreign-impls", "implementors"];

/// An element of a page.
struct Element {
    name: String,
    id: String,
    class: String,
    /// The target of its first child, if that is a link.
    link: Option<String>,
    text: String,
}

fn main() {
    let metadata = cargo(&["metadata", "--no-deps", "--format-version=1"]);
    let metadata: serde_json::Value = serde_json::from_slice(&metadata).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let package = packages.iter().find(|package| package["name"] == "kernite").unwrap();
    cargo(&["doc", "--quiet", "--no-deps", "--package=kernite", "--features", FEATURES]);

    println!("# Written by `.ci/api --update`.");
    for name in BTreeSet::from_iter(package["features"].as_object().unwrap().keys()) {
        println!("feature {name}");
    }
    let folder = Path::new(metadata["target_directory"].as_str().unwrap()).join("doc/kernite");
    for line in module(&folder, "kernite").into_iter().flatten() {
        println!("{line}");
    }
}

fn cargo(arguments: &[&str]) -> Vec<u8> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    let output = cargo.args(arguments).stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "`cargo {}` failed", arguments[0]);
    output.stdout
}

/// The lines of each item of the module `path`, whose pages are in `folder`.
fn module(folder: &Path, path: &str) -> BTreeSet<Vec<String>> {
    let mut items = BTreeSet::new();
    for entry in page(&folder.join("index.html")).into_iter().filter(|it| it.name == "dt") {
        let Some(link) = entry.link else {
            items.insert(vec![format!("{path}: {}", entry.text)]);
            continue;
        };
        if let Some(name) = link.strip_suffix("/index.html") {
            items.insert(vec![format!("{path}::{name} (mod)")]);
            items.extend(module(&folder.join(name), &format!("{path}::{name}")));
            continue;
        }
        let [kind, name, "html"] = link.split('.').collect::<Vec<_>>()[..] else {
            panic!("`{path}` lists `{link}`, which is not an item's page");
        };
        let mut lines = vec![format!("{path}::{name} ({kind})")];
        // Their own crates fix what these hold.
        if !path.ends_with("::prelude") && name != "Pod" {
            let page = page(&folder.join(&link));
            let declaration = page.iter().find(|it| it.class == "rust item-decl");
            let declaration = declaration.unwrap_or_else(|| panic!("`{link}` declares nothing"));
            let details = [declaration.text.clone()].into_iter().chain(members(&page));
            lines.extend(details.map(|line| format!("    {line}")));
        }
        items.insert(lines);
    }
    assert!(!items.is_empty(), "`{path}` lists no item");
    items
}

/// Each implementation on a page, with the functions of an inherent one or the types of a trait's.
fn members(page: &[Element]) -> BTreeSet<String> {
    let (mut members, mut section, mut owner) = (BTreeSet::new(), "", "");
    for Element { name, id, class, text, .. } in page {
        if name == "h2" && class.contains("section-header") {
            section = id;
        } else if class == "code-header" && name == "h3" {
            owner = text;
            let is_thread_safety = text.contains("Send for") || text.contains("Sync for");
            // The compiler's own marker is no interface.
            if TRAIT_SECTIONS.contains(&section) && !text.contains("StructuralPartialEq")
                || section == "synthetic-implementations" && is_thread_safety
            {
                members.insert(text.clone());
            }
        } else if class == "code-header"
            && (section == "implementations"
                || TRAIT_SECTIONS.contains(&section) && text.starts_with("type "))
        {
            members.insert(format!("{owner} {{ {text} }}"));
        }
    }
    members
}

/// The headings, declarations and entries of lists on a page, in order.
fn page(path: &Path) -> Vec<Element> {
    let html = fs::read_to_string(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    let document = tl::parse(&html, tl::ParserOptions::default()).unwrap();
    let tags = document.nodes().iter().filter_map(tl::Node::as_tag);
    let tags =
        tags.filter(|tag| ["h2", "h3", "h4", "pre", "dt"].iter().any(|&it| tag.name() == it));
    let element = |tag: &tl::HTMLTag<'_>| Element {
        name: tag.name().as_utf8_str().into(),
        id: attribute(tag, "id").unwrap_or_default(),
        class: attribute(tag, "class").unwrap_or_default(),
        link: children(tag, document.parser())
            .next()
            .and_then(|it| attribute(it.as_tag()?, "href")),
        text: one_line(&text(tag, document.parser())),
    };
    tags.map(element).collect()
}

fn attribute(tag: &tl::HTMLTag<'_>, name: &'static str) -> Option<String> {
    Some(tag.attributes().get(name)??.as_utf8_str().into())
}

fn children<'a>(
    tag: &tl::HTMLTag<'_>,
    parser: &'a tl::Parser<'a>,
) -> impl Iterator<Item = &'a tl::Node<'a>> + use<'a> {
    tag.children().top().to_vec().into_iter().filter_map(|child| child.get(parser))
}

/// What a reader sees of `tag`, without its buttons.
fn text<'a>(tag: &tl::HTMLTag<'_>, parser: &'a tl::Parser<'a>) -> String {
    if tag.name() == "summary" || attribute(tag, "class").is_some_and(|it| it == "tooltip") {
        return String::new();
    }
    let part = |node: &tl::Node<'_>| match node {
        tl::Node::Tag(child) if child.name() == "div" => format!(" {} ", text(child, parser)),
        tl::Node::Tag(child) => text(child, parser),
        tl::Node::Raw(raw) => html_escape::decode_html_entities(&raw.as_utf8_str()).into(),
        tl::Node::Comment(_) => String::new(),
    };
    children(tag, parser).map(part).collect()
}

/// `code` without its comments, and the same wherever rustdoc broke its lines.
fn one_line(code: &str) -> String {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("// "));
    let words = Vec::from_iter(lines.flat_map(str::split_whitespace)).join(" ");
    words.replace("( ", "(").replace(", )", ")").trim_end_matches(',').into()
}
