//! Elements of many sizes and alignments, by which `core` and LLVM choose their algorithms.

use kernite::DeviceCopy;

use crate::table::Input;
use crate::trace::traced_as;

pub trait Element: Input + PartialOrd {
    /// The element with the key of this `rank`. Any other fields come from `noise`.
    fn new(rank: u8, noise: u64) -> Self;
}

/// Its 24 bytes hold padding, and rustc reorders them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
pub struct Record {
    pub key: i16,
    pub payload: [u64; 2],
    pub flag: bool,
}

traced_as!([] Record: |record| (record.key, record.payload, record.flag););

macro_rules! elements {
    (|$rank:ident, $noise:ident| $($type:ty = $value:expr;)*) => {$(
        impl Element for $type {
            #[allow(unused_variables)]
            fn new($rank: u8, $noise: u64) -> Self {
                $value
            }
        }
    )*};
}

// The keys rise with the rank, and differ in their signs and in both halves.
elements! { |rank, noise|
    u8 = rank;
    i16 = (i16::from(rank) - 128) * 255;
    u32 = u32::from(rank) * 0x00ff_f0f1;
    i64 = (i64::from(rank) - 128) * 0x00f1_0000_f00f_0001;
    u128 = u128::from(rank / 4) << 122 | u128::from(rank % 4) << 62 | 5;
    f32 = (f32::from(rank) - 128.0) / 3.0;
    [u8; 3] = [rank, noise as u8, (noise >> 8) as u8];
    (u32, u32) = (u32::new(rank, 0), noise as u32);
    (f64, u32) = (f32::new(rank, 0).into(), noise as u32);
    [u64; 2] = [u64::from(rank) << 40 | 9, noise];
    [u32; 9] = std::array::from_fn(|i| if i == 0 { rank.into() } else { (noise >> i) as u32 });
    [u64; 13] = std::array::from_fn(|i| if i == 0 { rank.into() } else { noise >> i });
    Record = Record { key: i16::new(rank, 0), payload: [noise, !noise], flag: noise % 2 == 1 };
}
