//! The factors of a `wgmma`: their elements, and where a descriptor says that they lie.
//!
//! A line is a row of the left factor or a column of the right one. It has 32 bytes.

use std::ops::Range;

use super::Outcome;
use crate::machine::{Access, Lanes, Source, each_lane, misuse};
use crate::tensor_map::swizzle;
use crate::types::{Kind, Space, Type};

pub const LINE_BYTES: usize = 32;
pub type Line = [u8; LINE_BYTES];
/// The bytes that stay together in any layout.
const CHUNK: usize = 16;

#[derive(Clone, Copy)]
pub struct Element {
    pub bytes: usize,
    pub is_integer: bool,
    value: fn(u64) -> f64,
}

impl Element {
    pub fn parse(name: &str) -> Option<Self> {
        const HALF: Type = Type::new(Kind::Float, 16);
        let (bytes, value): (_, fn(u64) -> f64) = match name {
            "f16" => (2, |bits| HALF.widen(bits)),
            "bf16" => (2, |bits| Type::F32.widen(bits << 16)),
            "tf32" => (4, |bits| Type::F32.widen(bits >> 13 << 13)),
            "e5m2" => (1, |bits| HALF.widen(bits << 8)),
            "e4m3" => (1, |bits| match bits & 0x7f {
                0x7f => f64::NAN,
                // The bias of an `f16` is 8 more.
                rest => HALF.widen(bits >> 7 << 15 | rest << 7) * 256.0,
            }),
            "s8" => (1, |bits| (bits as i8).into()),
            "u8" => (1, |bits| bits as f64),
            _ => return None,
        };
        Some(Self { bytes, is_integer: name.starts_with(['s', 'u']), value })
    }

    pub fn values(self, lines: &[Line]) -> Vec<f64> {
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |all, &it| all << 8 | u64::from(it));
        lines.as_flattened().chunks(self.bytes).map(|it| (self.value)(bits(it))).collect()
    }
}

pub enum Factor {
    Held(Vec<Line>),
    /// The address of each chunk. A transposed one has an element of each of eight lines.
    Shared {
        chunks: Vec<usize>,
        is_transposed: bool,
    },
}

impl Factor {
    /// The 16 rows that a warp has in four registers.
    pub fn held(lanes: &Lanes<'_, '_, '_>, registers: &[Source]) -> Self {
        let mut lines = vec![[0; LINE_BYTES]; 16];
        for (n, &source) in registers.iter().enumerate() {
            for (lane, &bits) in lanes.read(source).iter().enumerate() {
                lines[n % 2 * 8 + lane / 4][n / 2 * CHUNK + lane % 4 * 4..][..4]
                    .copy_from_slice(&(bits as u32).to_le_bytes());
            }
        }
        Self::Held(lines)
    }

    pub fn described(
        lanes: &mut Lanes<'_, '_, '_>,
        descriptor: Source,
        lines: Range<usize>,
        is_transposed: bool,
    ) -> Outcome<Self> {
        let (lane, row) = (lanes.leader(), lanes.read(descriptor));
        let bits = row[lane];
        if let Some(other) = each_lane(lanes.mask).find(|&it| row[it] != bits) {
            return misuse(other, "the lanes of a warp give a product different descriptors");
        } else if bits >> 49 & 7 != 0 {
            return misuse(lane, "the simulator lacks descriptors with a base offset");
        }
        let [start, leading, stride] = [0, 16, 32].map(|at| (bits >> at & 0x3fff) as usize * CHUNK);
        let span = [CHUNK, 128, 64, 32][(bits >> 62) as usize];
        let offset = |n: usize| {
            let (line, half, octet, depth) = (n / 2, n % 2, n / 16, n % 16);
            match (is_transposed, span) {
                (false, CHUNK) => line / 8 * stride + line % 8 * span + half * leading,
                (false, _) => line / 8 * stride + line % 8 * span + half * CHUNK,
                (true, CHUNK) => octet * stride + depth % 8 * span + depth / 8 * leading,
                (true, _) => {
                    let across = octet * CHUNK / span * leading + octet * CHUNK % span;
                    across + depth % 8 * span + depth / 8 * stride
                }
            }
        };
        let chunks = (2 * lines.start..2 * lines.end).map(|n| swizzle(start + offset(n), span));
        let chunks = Vec::from_iter(chunks);
        let (low, high) = chunks.iter().fold((usize::MAX, 0), |(a, b), &it| (a.min(it), b.max(it)));
        lanes.span(Space::Shared, low as u64, (high + CHUNK - low, CHUNK), Access::Load, lane)?;
        Ok(Self::Shared { chunks, is_transposed })
    }

    pub fn lines(self, shared: &[u8]) -> Vec<Line> {
        let (chunks, is_transposed) = match self {
            Self::Held(lines) => return lines,
            Self::Shared { chunks, is_transposed } => (chunks, is_transposed),
        };
        let mut lines = vec![[0; LINE_BYTES]; chunks.len() / 2];
        for (n, chunk) in chunks.into_iter().map(|at| &shared[at..][..CHUNK]).enumerate() {
            if is_transposed {
                for (line, element) in lines[n / 16 * 8..].iter_mut().zip(chunk.chunks(2)) {
                    line[n % 16 * 2..][..2].copy_from_slice(element);
                }
            } else {
                lines[n / 2][n % 2 * CHUNK..][..CHUNK].copy_from_slice(chunk);
            }
        }
        lines
    }
}
