//! Operations that only one vendor has, and how code tells the targets apart.

/// A maker of GPUs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Vendor {
    /// Its processors are numbered in decimal: 90 is `sm_90`.
    Nvidia = 1,
    /// Its processors are numbered in hexadecimal: `0x90a` is `gfx90a`.
    Amd = 2,
    /// Its processors share one image, whose number is 0.
    Intel = 3,
}

/// The number of `sm_90a`. No GPU has it, and it is among those of `sm_90` and later.
pub const SM_90A: u16 = 91;

/// What the `target` intrinsic returns for a GPU.
pub const fn target_code(vendor: Vendor, processor: u16) -> u32 {
    (vendor as u32) << 16 | processor as u32
}

/// What the text of a [`Native`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Language {
    /// The name of a function, less `kernite.native.`, in the vendor's `native.ll`.
    Named = 0,
    /// The user's PTX, with `$0` and so on for the operands.
    Ptx = 1,
    /// The user's AMDGPU assembly, likewise.
    Amdgpu = 2,
}

/// An operation on words. The outputs come first, and the inputs after them.
#[repr(C)]
#[derive(Debug)]
pub struct Native {
    /// What `text` is.
    pub language: Language,
    /// The operation.
    pub text: &'static str,
    /// Three bytes for each output: a letter for its elements, and their number, low byte first.
    /// The letter is `h`, `r` or `l` for integers of 16, 32 and 64 bits, `f` or `d` for floats of 32
    /// and 64, and `p` for a pointer. An output's elements follow each other from a new word.
    pub outputs: &'static [u8],
    /// Likewise for each input. A capital letter says that it is written too.
    pub inputs: &'static [u8],
}
