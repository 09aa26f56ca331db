//! What a `CUtensorMap` says, and where the bytes of one of its boxes lie.

use std::array;
use std::ops::Range;

pub const MAX_AXES: usize = 5;
/// The driver's own encoding is opaque, so this one only has to be told from other bytes.
const SIGNATURE: u64 = u64::from_le_bytes(*b"a tensor");

pub type Corner = [i64; MAX_AXES];

#[derive(Clone, Copy)]
pub struct TensorMap {
    pub address: u64,
    pub axes: usize,
    /// In bytes. The first is the size of an element.
    pub strides: [u64; MAX_AXES],
    pub sides: [u64; MAX_AXES],
    pub tile: [u16; MAX_AXES],
    /// The bytes of a row of the swizzle's pattern. With 16 there is none.
    pub span: u64,
}

impl TensorMap {
    pub fn encode(&self) -> [u64; 16] {
        let mut words = [0; 16];
        words[..4].copy_from_slice(&[SIGNATURE, self.address, self.axes as u64, self.span]);
        words[4..9].copy_from_slice(&self.strides);
        for axis in 0..MAX_AXES {
            words[9 + axis] = self.sides[axis] << 16 | u64::from(self.tile[axis]);
        }
        words
    }

    pub fn decode(words: [u64; 16]) -> Option<Self> {
        (words[0] == SIGNATURE).then(|| Self {
            address: words[1],
            axes: words[2] as usize,
            span: words[3],
            strides: array::from_fn(|axis| words[4 + axis]),
            sides: array::from_fn(|axis| words[9 + axis] >> 16),
            tile: array::from_fn(|axis| words[9 + axis] as u16),
        })
    }

    pub fn tile_bytes(&self) -> usize {
        self.tile.iter().fold(self.strides[0] as usize, |all, &side| all * usize::from(side))
    }

    /// Of each row of the box at `corner`, the part inside the tensor: its place in the box, and its address.
    pub fn rows(&self, corner: Corner) -> impl Iterator<Item = (Range<usize>, u64)> {
        let (size, width) = (self.strides[0] as usize, usize::from(self.tile[0]));
        let inside = |x: i64| (x - corner[0]).clamp(0, width as i64) as usize;
        let (start, end) = (inside(0), inside(self.sides[0] as i64));
        (0..self.tile_bytes() / size).step_by(width).filter_map(move |row| {
            let (mut rest, mut address) = (row + start, self.address);
            for (axis, side) in self.tile.map(usize::from).into_iter().enumerate() {
                let at = u64::try_from(corner[axis] + (rest % side) as i64).ok();
                let at = at.filter(|&at| at < self.sides[axis] && start < end)?;
                address = address.wrapping_add(at.wrapping_mul(self.strides[axis]));
                rest /= side;
            }
            Some(((row + start) * size..(row + end) * size, address))
        })
    }

    /// Swizzles a box that is at `address` in shared memory, or undoes that.
    pub fn swizzled(&self, tile: &[u8], address: usize) -> Vec<u8> {
        let chunk = |at| &tile[swizzle(address + at, self.span as usize) - address..][..16];
        Vec::from_iter((0..tile.len()).step_by(16).map(chunk)).concat()
    }
}

/// Where a byte of shared memory goes, if rows of `span` bytes are swizzled.
pub fn swizzle(address: usize, span: usize) -> usize {
    address ^ (address >> 3 & (span - 16))
}
