//! Writes out the aliases in a cargo command.
//!
//! Stable cargo tells what an alias means only with spaces between its words. A word that holds a
//! space itself is known by standing in quotes in one of cargo's files.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Aliases {
    /// What `cargo --list` prints.
    listing: String,
    /// The text of all files of cargo's configuration.
    files: String,
    variables: HashMap<OsString, OsString>,
}

impl Aliases {
    /// Those of a cargo that runs in `folder`, with `variables`, and prints `listing`.
    pub fn new(listing: String, folder: &Path, variables: HashMap<OsString, OsString>) -> Self {
        let variable = |name: &str| variables.get(&OsString::from(name)).map(PathBuf::from);
        let home = variable("CARGO_HOME").or_else(|| Some(variable("HOME")?.join(".cargo")));
        let folders = folder.ancestors().map(|it| it.join(".cargo"));
        let entries = folders.chain(home.map(|it| folder.join(it))).flat_map(fs::read_dir);
        // A file may include others, which usually lie beside it.
        let paths = entries.flatten().flatten().map(|entry| entry.path()).filter(|path| {
            let is_toml = path.extension() == Some("toml".as_ref());
            path.ends_with("config") || is_toml && !path.ends_with("credentials.toml")
        });
        Self { listing, files: paths.flat_map(fs::read_to_string).collect(), variables }
    }

    /// `words`, with a command of cargo's own in place of an alias.
    pub fn expand(&self, mut words: Vec<OsString>) -> Vec<OsString> {
        let lines = self.listing.lines().filter_map(|line| line.strip_prefix("    "));
        let commands: HashMap<_, _> = lines
            .map(|line| line.split_once(' ').unwrap_or((line, "")))
            .map(|(name, rest)| (name, rest.trim_start().strip_prefix("alias: ")))
            .collect();
        let meaning = |word: &OsString| {
            let name = word.to_str()?;
            let variable = format!("CARGO_ALIAS_{}", name.to_uppercase().replace('-', "_"));
            match self.variables.get(&OsString::from(variable)).and_then(|it| it.to_str()) {
                Some(text) => Some(Some(text.split_whitespace().map(OsString::from).collect())),
                None => commands.get(name).map(|alias| alias.map(|text| self.split(text))),
            }
        };
        let mut seen = Vec::new();
        while let Some((at, Some(meaning))) =
            words.iter().enumerate().find_map(|(at, word)| Some((at, meaning(word)?)))
            && !seen.contains(&words[at])
        {
            seen.extend(words.splice(at..=at, meaning));
        }
        words
    }

    fn split(&self, text: &str) -> Vec<OsString> {
        let is_quoted = |word: &str| {
            let escaped = word.replace('\\', r"\\").replace('"', r#"\""#);
            [format!("\"{escaped}\""), format!("'{word}'")].iter().any(|it| self.files.contains(it))
        };
        let pieces: Vec<_> = text.split(' ').collect();
        // An alias that is one string stands in quotes as a whole, so its first word is left out.
        let (mut words, mut rest) = (vec![pieces[0].into()], &pieces[1..]);
        while !rest.is_empty() {
            let len = (2..=rest.len()).rfind(|&len| is_quoted(&rest[..len].join(" "))).unwrap_or(1);
            words.push(rest[..len].join(" ").into());
            rest = &rest[len..];
        }
        words
    }
}

#[test]
fn words_keep_their_spaces_through_lists_strings_and_variables() {
    let aliases = Aliases {
        listing: "Installed Commands:
    go                   alias: start -F x
    run                  Run a binary
    start                alias: run --target-dir my  out --config a = \"b\" -F c d e
"
        .into(),
        files: r#"go = "start -F x"
            start = ["run", "--target-dir", 'my  out', "--config", "a = \"b\"", "-F", "c d", "e"]"#
            .into(),
        variables: [("CARGO_ALIAS_SET_OFF".into(), "go  -q".into())].into(),
    };
    let words = aliases.expand(["-v", "set-off", "go"].map(OsString::from).into());
    let expected = "-v|run|--target-dir|my  out|--config|a = \"b\"|-F|c d|e|-F|x|-q|go";
    assert_eq!(words, Vec::from_iter(expected.split('|')));
}
