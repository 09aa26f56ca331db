//! How a code object names its processor: in a byte of its header, and in its metadata.

/// Where in an ELF header the processor's number is: the lowest byte of `e_flags`.
pub const NUMBER_OFFSET: usize = 48;

/// What precedes the processor's name in the metadata.
pub const NAME_PREFIX: &str = "amdgcn-amd-amdhsa--";

/// The `EF_AMDGPU_MACH` of a processor that shares images with others.
pub fn number(processor: &str) -> Option<u8> {
    Some(match processor {
        "gfx942" => 0x4c,
        "gfx950" => 0x4f,
        "gfx1030" => 0x36,
        "gfx1031" => 0x37,
        "gfx1032" => 0x38,
        "gfx1033" => 0x39,
        "gfx1034" => 0x3e,
        "gfx1035" => 0x3d,
        "gfx1036" => 0x45,
        "gfx1100" => 0x41,
        "gfx1101" => 0x46,
        "gfx1102" => 0x47,
        "gfx1103" => 0x44,
        "gfx1150" => 0x43,
        "gfx1151" => 0x4a,
        "gfx1152" => 0x55,
        "gfx1153" => 0x58,
        "gfx1200" => 0x48,
        "gfx1201" => 0x4e,
        _ => return None,
    })
}
