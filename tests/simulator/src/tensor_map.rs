//! What a `CUtensorMap` says, and where the bytes of one of its boxes lie.

pub const MAX_AXES: usize = 5;
/// The driver's own encoding is opaque, so this one only has to be told from other bytes.
const SIGNATURE: u64 = u64::from_le_bytes(*b"a tensor");

/// Along the first axis, `sides` and `tile` count elements too.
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
}
