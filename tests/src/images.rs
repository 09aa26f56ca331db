//! Reads the images that a test binary holds, which needs no GPU.

use kernite::{ImageInfo, KernelInfo};

/// The PTX of each entry point, for each NVIDIA target, of the one kernel whose path ends with `name`.
#[track_caller]
pub fn embedded_ptx(name: &str) -> Vec<&'static str> {
    let mut kernels = kernite::kernels();
    kernels.retain(|kernel| kernel.name().ends_with(name));
    assert_eq!(kernels.len(), 1, "kernels named {name}");
    let images = kernels[0].images().filter_map(|image| image.text());
    let parts = Vec::from_iter(images.flat_map(split));
    assert!(!parts.is_empty(), "this test needs an NVIDIA target among KERNITE_TARGETS");
    parts
}

/// The PTX of each entry point of `kernel`, from the image that an `sm_<capability>` would load.
#[track_caller]
pub fn entry_points(kernel: KernelInfo, capability: u32) -> Vec<&'static str> {
    let numbered = |image: ImageInfo| {
        Some((image.target().strip_prefix("sm_")?.parse::<u32>().ok()?, image.text()?))
    };
    let newest = kernel.images().filter_map(numbered).filter(|&(it, _)| it <= capability).max();
    split(newest.expect("this test needs an NVIDIA target among KERNITE_TARGETS").1)
}

/// The first entry point of an image also has the variables and the functions that are not inlined.
fn split(ptx: &str) -> Vec<&str> {
    let later = ptx.match_indices(".visible .entry").skip(1).map(|(start, _)| start);
    let ends = Vec::from_iter([0].into_iter().chain(later).chain([ptx.len()]));
    Vec::from_iter(ends.windows(2).map(|ends| &ptx[ends[0]..ends[1]]))
}
