//! Makes a test of each Rust snippet in the manual, in one crate that goes through the GPU pass.
//!
//! | On a page | Means |
//! | --- | --- |
//! | a `rust` block with `fn main` | a whole program, which is run |
//! | any other `rust` block | a function's body, run on each `device`, with the prelude in scope |
//! | `rust,no_run` | either of those, only compiled |
//! | `rust,pyo3` | a Python module, which `.ci/python` builds |
//! | `<!-- setup … -->` before a block | Rust that comes first, and that readers do not see |
//! | `<!-- prints -->` before a `text` block | the output of the program above |
//! | `<!-- prints on check -->` | the same, with that value of `KERNITE_DEVICE` |

mod pages;

use std::path::Path;
use std::{env, fs};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

const OTHER_LANGUAGES: [&str; 11] =
    ["sh", "text", "toml", "c", "cpp", "cuda", "llvm", "ptx", "yaml", "python", "rust,pyo3"];

/// A block of code, and the comment before it.
struct Block {
    line: usize,
    language: String,
    comment: String,
    code: String,
}

fn main() {
    let folder = env::var("OUT_DIR").unwrap();
    for watched in ["README.md", "docs"] {
        println!("cargo::rerun-if-changed={}", pages::root().join(watched).display());
    }
    let mut tests = String::new();
    for (path, text) in pages::all() {
        let blocks = blocks(&text);
        for (index, block) in blocks.iter().enumerate() {
            tests += &match block.language.as_str() {
                "rust" | "rust,no_run" => test(&folder, &path, block, blocks.get(index + 1)),
                other if OTHER_LANGUAGES.contains(&other) => continue,
                _ => {
                    let message = format!(
                        "{}:{}: tag the block `rust`, `rust,no_run` or one of {OTHER_LANGUAGES:?}",
                        path.display(),
                        block.line
                    );
                    format!("compile_error!({message:?});\n")
                }
            };
        }
    }
    fs::write(format!("{folder}/snippets.rs"), tests).unwrap();
}

fn blocks(page: &str) -> Vec<Block> {
    let (mut blocks, mut comment) = (Vec::new(), String::new());
    let mut events = Parser::new(page).into_offset_iter();
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::HtmlBlock) => {
                let html = page[range].trim();
                comment = html.trim_start_matches("<!--").trim_end_matches("-->").trim().into();
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                let language = match kind {
                    CodeBlockKind::Fenced(language) => language.to_string(),
                    CodeBlockKind::Indented => String::new(),
                };
                let code = events.by_ref().map_while(|(event, _)| match event {
                    Event::Text(text) => Some(text.to_string()),
                    _ => None,
                });
                let (line, code) = (page[..range.start].lines().count() + 1, code.collect());
                blocks.push(Block { line, language, comment: std::mem::take(&mut comment), code });
            }
            Event::Html(_) | Event::End(TagEnd::HtmlBlock) => {}
            _ => comment.clear(),
        }
    }
    blocks
}

/// A module that holds `block` and its test. The file that errors name is `<page>_<line>.rs`.
fn test(folder: &str, page: &Path, block: &Block, next: Option<&Block>) -> String {
    let stem = page.file_stem().unwrap().to_string_lossy().to_lowercase();
    let name = format!("{}_{}", stem.replace(|c: char| !c.is_alphanumeric(), "_"), block.line);
    let (file, code) = (format!("{folder}/{name}.rs"), &block.code);
    let setup = block.comment.strip_prefix("setup").unwrap_or_default();
    let printed = next.and_then(|next| Some((next.comment.strip_prefix("prints")?, &next.code)));

    let (source, run) = if code.contains("fn main(") {
        let run = printed.map_or("main().unwrap()".into(), |(device, printed)| {
            let device = device.trim().trim_start_matches("on ");
            format!("crate::assert_prints(main, module_path!(), {file:?}, {device:?}, {printed:?})")
        });
        (format!("{setup}{code}"), run)
    } else {
        let source = format!(
            "#[allow(unused, clippy::all, clippy::undocumented_unsafe_blocks)]
            fn snippet(device: kernite::Device) -> kernite::Result<()> {{
                use kernite::prelude::*;\n{setup}\n{code}\n;Ok(())
            }}"
        );
        (source, "kernite_tests::on_every_device(|device| snippet(device.clone()))".into())
    };
    fs::write(&file, source).unwrap();
    let attribute = if block.language == "rust" { "test" } else { "allow(dead_code)" };
    format!("mod {name} {{ include!({file:?}); #[{attribute}] fn runs() {{ {run} }} }}\n")
}
