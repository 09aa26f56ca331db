//! Sizes and places in three dimensions.

use core::fmt;

/// A size or an index along three axes.
///
/// A number `n` converts to the size `(n, 1, 1)`, and a pair `(x, y)` to `(x, y, 1)`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Dim3 {
    /// The axis along which neighbouring threads lie.
    pub x: usize,
    /// The second axis.
    pub y: usize,
    /// The third axis.
    pub z: usize,
}

// A launch has fewer than 2⁶³ threads, so nothing wraps; saying so spares debug builds the checks.
impl Dim3 {
    #[inline(always)]
    pub(crate) fn from_u32([x, y, z]: [u32; 3]) -> Self {
        Self { x: x as usize, y: y as usize, z: z as usize }
    }

    pub(crate) fn to_array(self) -> [usize; 3] {
        [self.x, self.y, self.z]
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.to_array().contains(&0)
    }

    #[inline(always)]
    pub(crate) fn volume(self) -> usize {
        self.x.wrapping_mul(self.y).wrapping_mul(self.z)
    }

    /// The rank of this index in a box of `size`, with x fastest.
    #[inline(always)]
    pub(crate) fn rank_in(self, size: Self) -> usize {
        let row = self.z.wrapping_mul(size.y).wrapping_add(self.y);
        row.wrapping_mul(size.x).wrapping_add(self.x)
    }
}

impl From<usize> for Dim3 {
    #[inline]
    fn from(x: usize) -> Self {
        Self { x, y: 1, z: 1 }
    }
}

impl From<(usize, usize)> for Dim3 {
    #[inline]
    fn from((x, y): (usize, usize)) -> Self {
        Self { x, y, z: 1 }
    }
}

impl From<(usize, usize, usize)> for Dim3 {
    #[inline]
    fn from((x, y, z): (usize, usize, usize)) -> Self {
        Self { x, y, z }
    }
}

impl From<[usize; 3]> for Dim3 {
    #[inline]
    fn from([x, y, z]: [usize; 3]) -> Self {
        Self { x, y, z }
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}

/// A grid that is not empty and is within the device's limits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    /// The dynamic shared memory of each block.
    pub shared_bytes: usize,
    /// Whether it has several blocks, which must all be resident at once.
    pub is_cooperative: bool,
}
