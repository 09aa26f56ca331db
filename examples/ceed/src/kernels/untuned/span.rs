//! Evenly spaced entries of a slice.

/// Where a line lies. `len` is at least 1.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    pub step: u32,
    pub len: u32,
}

impl Span {
    /// The line's entries, by their number. Past its end, the last one repeats.
    ///
    /// That leaves one check, which is here and not in a loop.
    pub fn of<'a, E>(self, slice: &'a [E]) -> impl Fn(u32) -> &'a E + Copy {
        let last = (self.len - 1) * self.step;
        let line = &slice[self.start..][..=last as usize];
        move |n| &line[(n * self.step).min(last) as usize]
    }
}
