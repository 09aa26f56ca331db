//! Splits PTX into words and punctuation.

use super::Operand;

pub type Result<T> = std::result::Result<T, String>;

const LINE_TABLES: [&str; 4] = [".loc\t", ".loc ", ".file", ".section"];

pub struct Tokens<'a> {
    rest: &'a str,
    /// Empty at the end.
    pub next: &'a str,
    /// That of `next`.
    pub line: u32,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Self { rest: text, next: "", line: 1 };
        tokens.take();
        tokens
    }

    pub fn take(&mut self) -> &'a str {
        loop {
            let after =
                |end: &str| self.rest.find(end).map_or(self.rest.len(), |at| at + end.len());
            let skipped = match self.rest.as_bytes() {
                [b'/', b'/', ..] => after("\n"),
                // Line tables have no bearing on results, and each of their directives is one line.
                [b'.', ..] if LINE_TABLES.iter().any(|it| self.rest.starts_with(it)) => after("\n"),
                [b'/', b'*', ..] => after("*/"),
                [first, ..] if first.is_ascii_whitespace() => 1,
                _ => break,
            };
            self.line += self.rest[..skipped].bytes().filter(|&it| it == b'\n').count() as u32;
            self.rest = &self.rest[skipped..];
        }
        let token;
        (token, self.rest) = self.rest.split_at(token_length(self.rest));
        std::mem::replace(&mut self.next, token)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.next == token && !self.take().is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.unexpected(&format!("`{token}`")) }
    }

    pub fn unexpected<T>(&self, wanted: &str) -> Result<T> {
        Err(format!("line {}: expected {wanted}, and found `{}`", self.line, self.next))
    }

    pub fn name(&mut self) -> Result<&'a str> {
        let is_name = self.next.starts_with(|c: char| c.is_ascii_alphabetic() || "_$%".contains(c));
        if is_name { Ok(self.take()) } else { self.unexpected("a name") }
    }

    pub fn integer(&mut self) -> Result<u64> {
        match self.literal()? {
            Operand::Integer(value) => Ok(value),
            _ => self.unexpected("an integer before this"),
        }
    }

    pub fn literal(&mut self) -> Result<Operand<'a>> {
        let is_negative = self.eat("-");
        let Some(literal) = number(self.next) else { return self.unexpected("a number") };
        self.take();
        Ok(match literal {
            Operand::Integer(value) if is_negative => Operand::Integer(value.wrapping_neg()),
            Operand::Single(bits) if is_negative => Operand::Single(bits ^ 1 << 31),
            Operand::Double(bits) if is_negative => Operand::Double(bits ^ 1 << 63),
            _ => literal,
        })
    }

    /// The sum of any `+8`, `+-8` and `-8` that follow.
    pub fn offset(&mut self) -> Result<u64> {
        let mut sum = 0_u64;
        while self.eat("+") || self.next == "-" {
            sum = sum.wrapping_add(self.integer()?);
        }
        Ok(sum)
    }

    /// Skips to the end of a directive that has no bearing on results.
    pub fn skip_past(&mut self, end: &str) -> Result<()> {
        while !self.next.is_empty() && self.next != end {
            self.take();
        }
        self.expect(end)
    }
}

fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_$%.".contains(&byte);
    match bytes {
        [] => return 0,
        [b'"', ..] => return text[1..].find('"').map_or(text.len(), |end| end + 2),
        [first, ..] if !is_word(*first) => return text.ceil_char_boundary(1),
        _ => {}
    }
    let mut length = 1;
    loop {
        length += match bytes[length..] {
            [b'.', ..] if bytes[0] == b'.' => return length,
            [b':', b':', ..] => 2,
            [b'+' | b'-', ..] if is_before_exponent(&text[..length]) => 1,
            [byte, ..] if is_word(byte) => 1,
            _ => return length,
        };
    }
}

fn is_before_exponent(word: &str) -> bool {
    word.strip_suffix(['e', 'E']).is_some_and(|digits| digits.parse::<f64>().is_ok())
}

fn number(word: &str) -> Option<Operand<'static>> {
    let integer =
        |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    Some(match word.as_bytes() {
        [b'0', b'f' | b'F', ..] => Operand::Single(u32::from_str_radix(&word[2..], 16).ok()?),
        [b'0', b'd' | b'D', ..] => Operand::Double(integer(&word[2..], 16)?),
        [b'0', b'x' | b'X', ..] => Operand::Integer(integer(&word[2..], 16)?),
        [b'0', b'b' | b'B', ..] => Operand::Integer(integer(&word[2..], 2)?),
        [b'0'..=b'9', ..] if word.contains(['.', 'e', 'E']) => {
            Operand::Double(word.parse::<f64>().ok()?.to_bits())
        }
        [b'0', ..] => Operand::Integer(integer(word, 8)?),
        _ => Operand::Integer(integer(word, 10)?),
    })
}
