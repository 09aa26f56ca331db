//! A kernel's proved entry points, and which of them its latest launch got.

use kernite_abi::proof::Reciprocals;

use super::EntryPoint;
use crate::Unproved;
use crate::dim::Shape;
use crate::image::proof::Proof;
use crate::image::registry::Compiled;

#[derive(Clone)]
pub struct Proved {
    /// From the fastest. There is at least one.
    entries: Vec<(EntryPoint, Proof)>,
    /// Which one the latest launch got, or else their number.
    latest: Option<usize>,
}

impl Proved {
    pub fn new(entries: Vec<(EntryPoint, Proof)>) -> Self {
        Self { entries, latest: None }
    }

    /// The fastest one whose proof holds for a launch.
    ///
    /// # Safety
    ///
    /// `packed` must be the kernel's arguments.
    #[inline]
    pub unsafe fn choose(
        &mut self,
        shape: Shape,
        packed: *const u8,
    ) -> Option<(&EntryPoint, Reciprocals)> {
        self.latest = Some(self.entries.len());
        self.entries.iter_mut().enumerate().find_map(|(number, (entry, proof))| {
            // SAFETY: the caller's contract is the same.
            let reciprocals = unsafe { proof.accepts(shape, packed) }?;
            self.latest = Some(number);
            Some((&*entry, reciprocals))
        })
    }

    pub fn has_judged(&self) -> bool {
        self.latest.is_some()
    }

    /// The one that the latest launch got. Before any launch, the fastest.
    #[inline]
    pub fn latest(&self) -> Option<&EntryPoint> {
        self.entries.get(self.latest.unwrap_or(0)).map(|(entry, _)| entry)
    }

    /// Why the latest launch of `kernel` got none, if it did not.
    pub fn explain(&self, kernel: &Compiled) -> Option<Unproved> {
        let (_, weakest) = self.entries.last().filter(|_| self.latest().is_none())?;
        weakest.explain(kernel)
    }

    pub fn entries(&self) -> impl Iterator<Item = &EntryPoint> {
        self.entries.iter().map(|(entry, _)| entry)
    }
}
