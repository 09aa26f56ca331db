//! Which lane holds which entry. Warps of 32 follow `mma.sync`, and warps of 64 follow MFMA.

use super::SIDE;
use crate::warp;

/// The part that a matrix plays in a product.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Left,
    Right,
    Sum,
    /// A sum in `f64`, whose rows MFMA deals out in another order.
    WideSum,
}

/// The entries that each lane holds.
#[inline(always)]
pub fn entries() -> usize {
    SIDE * SIDE / warp::size()
}

impl Role {
    /// The row and the column of this lane's entry `index`.
    #[inline(always)]
    pub fn place(self, index: usize) -> (usize, usize) {
        let lane = warp::lane();
        if warp::size() == 64 {
            let (line, group) = (lane % 16, lane / 16);
            return match self {
                Self::Left => (line, 4 * group + index),
                Self::Right | Self::Sum => (4 * group + index, line),
                Self::WideSum => (group + 4 * index, line),
            };
        }
        let (line, pair) = (lane / 4, lane % 4 * 2 + index % 2);
        let (down, across) = (index / 2 % 2 * 8, index / 4 * 8);
        if self == Self::Right {
            (down + pair, across + line)
        } else {
            (down + line, across + pair)
        }
    }

    /// The lane and the index of a factor's entry.
    #[inline(always)]
    pub fn holder(self, row: usize, column: usize) -> (usize, usize) {
        let (line, depth) = if self == Self::Left { (row, column) } else { (column, row) };
        if warp::size() == 64 {
            return (depth / 4 * 16 + line, depth % 4);
        }
        (line % 8 * 4 + depth % 8 / 2, depth % 2 + row / 8 * 2 + column / 8 * 4)
    }
}
