//! Gives an image that a family of AMD processors shares the name of one of them.
//!
//! HIP loads only what bears the GPU's own name. The instructions suit the whole family as they are.

use std::collections::HashMap;
use std::sync::LazyLock;

use kernite_abi::amd::{NAME_PREFIX, NUMBER_OFFSET, number};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};
use parking_lot::Mutex;

use super::registry::Image;

impl Image {
    /// The processors that can load this image or a [copy](Self::for_target) of it.
    pub(crate) fn targets(&self) -> impl Iterator<Item = &'static str> {
        [self.target].into_iter().chain(self.siblings.split_whitespace())
    }

    /// This image as `target` loads it, if that is one of its [targets](Self::targets).
    pub(crate) fn for_target(&'static self, target: &str) -> Option<&'static Self> {
        /// Each copy is made once, and lasts as its original does.
        type Copies = HashMap<(usize, &'static str), &'static Image>;
        static COPIES: LazyLock<Mutex<Copies>> = LazyLock::new(Mutex::default);

        let target = self.targets().find(|&it| it == target)?;
        if target == self.target {
            return Some(self);
        }
        let key = (std::ptr::from_ref(self).addr(), target);
        Some(COPIES.lock().entry(key).or_insert_with(|| {
            let code = self.renamed(target).expect("the code generator named the image").leak();
            Box::leak(Box::new(Self { target, siblings: "", code, ..*self }))
        }))
    }

    /// The names in a family have one length, so nothing moves.
    fn renamed(&self, target: &str) -> Option<Vec<u8>> {
        let file = ElfFile64::<LittleEndian>::parse(self.code).ok()?;
        let note = file.section_by_name(".note")?;
        let old = format!("{NAME_PREFIX}{}", self.target);
        let within = note.data().ok()?.windows(old.len()).rposition(|it| it == old.as_bytes())?;
        let start = note.file_range()?.0 as usize + within + NAME_PREFIX.len();

        let mut code = self.code.to_vec();
        code[start..][..self.target.len()].copy_from_slice(target.as_bytes());
        code[NUMBER_OFFSET] = number(target)?;
        Some(code)
    }
}
