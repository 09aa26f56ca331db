//! A string that a kernel can be given, and can write to.

use std::fmt::{self, Debug, Write};

use kernite::DeviceCopy;

use crate::trace::traced_as;

#[derive(Clone, Copy, DeviceCopy)]
pub struct Text {
    bytes: [u8; 136],
    len: usize,
}

impl Text {
    pub fn new(content: impl AsRef<[u8]>) -> Self {
        let mut text = Self { bytes: [0; _], len: content.as_ref().len() };
        text.bytes_mut().copy_from_slice(content.as_ref());
        text
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.len]
    }

    pub fn as_mut_str(&mut self) -> &mut str {
        str::from_utf8_mut(self.bytes_mut()).unwrap()
    }
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = self.bytes[self.len..].get_mut(..text.len()).ok_or(fmt::Error)?;
        room.copy_from_slice(text.as_bytes());
        self.len += text.len();
        Ok(())
    }
}

impl Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "\"{}\"", self.bytes[..self.len.min(self.bytes.len())].escape_ascii())
    }
}

traced_as! {
    [] Text: |text| (text.len, &text.bytes);
    [] fmt::Error: |_| ();
}
