//! Code that a driver can load.

use std::fmt;

use crate::{Error, ErrorKind, Result};

/// PTX, a cubin or an HSACO: read from a file, or made by [`Source::compile`](crate::Source::compile).
#[derive(Clone)]
pub struct Binary {
    pub(super) code: Vec<u8>,
    pub(super) log: String,
    /// Each exposed C++ name, and its symbol.
    pub(super) symbols: Vec<(String, String)>,
    pub(super) was_cached: bool,
}

impl Binary {
    /// Wraps ready code. PTX needs no closing NUL.
    pub fn new(code: impl Into<Vec<u8>>) -> Self {
        Self { code: code.into(), log: String::new(), symbols: Vec::new(), was_cached: false }
    }

    /// What the driver loads.
    pub fn code(&self) -> &[u8] {
        &self.code
    }

    /// The compiler's warnings.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// Whether the code came from the cache instead of the compiler.
    pub fn was_cached(&self) -> bool {
        self.was_cached
    }

    /// The code in the form that drivers need, which are not told its length.
    pub(super) fn loadable(&self) -> Result<Vec<u8>> {
        if self.code.starts_with(b"\x7fELF")
            && elf_len(&self.code).is_none_or(|len| len > self.code.len())
        {
            let message = format!("its ELF file is cut short, at {} bytes", self.code.len());
            return Err(Error::new(ErrorKind::NoImage, message));
        }
        // An editor's byte order mark is not PTX.
        let mut code = self.code.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.code).to_vec();
        // Drivers look for a header, even in a file that is too short for one.
        code.resize(code.len() + 64, 0);
        Ok(code)
    }
}

/// The end of the header tables of a 64-bit ELF file, which linkers put last.
fn elf_len(file: &[u8]) -> Option<usize> {
    let number = |at: usize, bytes: usize| {
        let digits = file.get(at..at + bytes)?.iter().rev();
        Some(digits.fold(0_usize, |number, &byte| number << 8 | usize::from(byte)))
    };
    let end =
        |offset, size, count| number(offset, 8)?.checked_add(number(size, 2)? * number(count, 2)?);
    Some(end(0x20, 0x36, 0x38)?.max(end(0x28, 0x3a, 0x3c)?))
}

impl fmt::Debug for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binary").field("bytes", &self.code.len()).finish_non_exhaustive()
    }
}
