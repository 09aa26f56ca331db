//! The variants of the CPU device, and their names.

/// How a CPU device runs kernels, for [`Device::cpu_with`](crate::Device::cpu_with).
///
/// The default is what [`Device::cpu`](crate::Device::cpu) opens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct CpuOptions {
    warp64: bool,
    checked: bool,
}

impl CpuOptions {
    /// Gives a warp 64 lanes, as on AMD's data-centre GPUs, instead of 32.
    #[must_use]
    pub fn warp64(mut self) -> Self {
        self.warp64 = true;
        self
    }

    /// Makes the device the [checker](crate::Device::checker).
    #[must_use]
    pub fn checked(mut self) -> Self {
        self.checked = true;
        self
    }

    /// The options of the device `kind:variant`, both in lower case and without blanks.
    pub(crate) fn parse(kind: &str, variant: &str) -> Option<Self> {
        let options = match kind {
            "cpu" => Self::default(),
            "check" | "checker" => Self::default().checked(),
            _ => return None,
        };
        match variant {
            "warp64" => Some(options.warp64()),
            _ => (variant == "warp32" || variant.parse() == Ok(0_usize)).then_some(options),
        }
    }

    pub(super) fn unchecked(self) -> Self {
        Self { checked: false, ..self }
    }

    pub(super) fn is_checked(self) -> bool {
        self.checked
    }

    #[inline]
    pub(super) fn warp_size(self) -> usize {
        if self.warp64 { 64 } else { 32 }
    }

    pub(super) fn device_name(self, threads: usize) -> String {
        let plural = if threads == 1 { "" } else { "s" };
        let warps = if self.warp64 { ", warps of 64" } else { "" };
        if self.checked {
            format!("CPU (checker{warps})")
        } else {
            format!("CPU ({threads} thread{plural}{warps})")
        }
    }
}
