//! Splits Rust source into tokens that know their places.
//!
//! rustc's own lexer gives a macro no offsets into text that the macro has read itself. Cargo builds
//! macros unoptimised, so the loops here are plain ones.

/// An identifier or a keyword. Punctuation is of the kind that is its byte.
pub const WORD: u8 = b'a';
pub const LITERAL: u8 = b'"';
pub const LIFETIME: u8 = b'\'';

#[derive(Clone, Copy)]
pub struct Token<'s> {
    pub kind: u8,
    /// A raw identifier's has no `r#`.
    pub text: &'s str,
    /// The offset of the byte after it.
    pub end: usize,
    /// The tokens of the group that it opens, with both delimiters, or else 1.
    pub len: usize,
}

/// The tokens of `source`, or `None` if a delimiter has no partner.
pub fn split(source: &str) -> Option<Vec<Token<'_>>> {
    // No token ends within the padding, so nothing else needs to look for the end.
    let padded = [source.as_bytes(), &[0; 4]].concat();
    let (bytes, mut tokens, mut open) = (&padded[..], Vec::<Token>::new(), Vec::new());
    let (mut at, len) = (if source.starts_with('\u{feff}') { 3 } else { 0 }, source.len());
    while at < len {
        let mut start = at;
        at += 1;
        let kind = match (bytes[start], bytes[at]) {
            (b' ' | b'\t'..=b'\r', _) => continue,
            (b'/', b'/') => {
                at = source[at..].find('\n').map_or(len, |rest| at + rest);
                continue;
            }
            (b'/', b'*') => {
                at = end_of_comment(bytes, at + 1)?;
                continue;
            }
            (b'"', _) => {
                at = end_of_quote(bytes, at, b'"')?;
                LITERAL
            }
            (b'\'', next) => {
                let end = end_of_word(bytes, at);
                let is_lifetime = is_in_word(next) && bytes[end] != b'\'';
                at = if is_lifetime { end } else { end_of_quote(bytes, at, b'\'')? };
                if is_lifetime { LIFETIME } else { LITERAL }
            }
            (b'0'..=b'9', _) => {
                at = end_of_word(bytes, at);
                LITERAL
            }
            (b'r', b'#') if is_in_word(bytes[at + 1]) => {
                (start, at) = (at + 1, end_of_word(bytes, at + 1));
                WORD
            }
            (first, _) if is_in_word(first) => {
                at = end_of_word(bytes, at);
                if matches!(bytes[at], b'"' | b'#')
                    && matches!(&source[start..at], "r" | "br" | "cr")
                {
                    let hashes = &source[at..at + source[at..].find('"')?];
                    at += hashes.len() + 1;
                    at += source[at..].find(&format!("\"{hashes}"))? + hashes.len() + 1;
                    LITERAL
                } else {
                    WORD
                }
            }
            (delimiter @ (b'(' | b'[' | b'{'), _) => {
                open.push(tokens.len());
                delimiter
            }
            (delimiter @ (b')' | b']' | b'}'), _) => {
                let first = open.pop()?;
                tokens[first].len = tokens.len() + 1 - first;
                delimiter
            }
            (punctuation, _) => punctuation,
        };
        tokens.push(Token { kind, text: &source[start..at], end: at, len: 1 });
    }
    open.is_empty().then_some(tokens)
}

fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'_' | b'A'..=b'Z' | b'0'..=b'9' | 0x80..)
}

fn end_of_word(bytes: &[u8], mut at: usize) -> usize {
    while is_in_word(bytes[at]) {
        at += 1;
    }
    at
}

fn end_of_quote(bytes: &[u8], mut at: usize, quote: u8) -> Option<usize> {
    while at < bytes.len() && bytes[at] != quote {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at < bytes.len()).then_some(at + 1)
}

fn end_of_comment(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 1;
    while depth > 0 {
        (depth, at) = match bytes.get(at..at + 2)? {
            b"/*" => (depth + 1, at + 2),
            b"*/" => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    Some(at)
}

/// The indices of those of `tokens` that are in no group.
pub fn outermost(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let next = |&at: &usize| Some(at + tokens.get(at)?.len);
    std::iter::successors(Some(0), next).take_while(|&at| at < tokens.len())
}

/// What is between the delimiters of the group that `tokens` start with.
pub fn inside<'t, 's>(tokens: &'t [Token<'s>]) -> &'t [Token<'s>] {
    tokens.first().and_then(|open| tokens.get(1..open.len - 1)).unwrap_or_default()
}

/// The text of the token at `index`, or nothing.
pub fn text<'s>(tokens: &[Token<'s>], index: usize) -> &'s str {
    tokens.get(index).map_or("", |token| token.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_delimiter_in_a_literal_or_a_comment_counts() {
        let source = r####"{ '}' b'\'' '"' "\"}" r"\" br##"}"#"## /* /* } */ } */ 'a: 'é' r#fn // }
        }"####;
        let tokens = split(source).unwrap();
        assert_eq!(tokens[0].len, tokens.len());
        let texts = Vec::from_iter(inside(&tokens).iter().map(|token| token.text));
        let expected = r####"'}' b '\'' '"' "\"}" r"\" br##"}"#"## 'a : 'é' fn"####;
        assert_eq!(texts.join(" "), expected);
    }

    #[test]
    fn source_that_is_cut_anywhere_is_refused() {
        let source = r##"{ 'é' "\"" r#"a"# /* */ r#b }"##;
        for (len, _) in source.char_indices().skip(1) {
            assert!(split(&source[..len]).is_none(), "{}", &source[..len]);
        }
    }
}
