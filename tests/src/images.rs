//! Reads the images that a test binary holds, which needs no GPU.

/// The PTX, for each NVIDIA target, of the one kernel whose path ends with `name`.
#[track_caller]
pub fn embedded_ptx(name: &str) -> Vec<&'static str> {
    let mut kernels = kernite::kernels();
    kernels.retain(|kernel| kernel.name().ends_with(name));
    assert_eq!(kernels.len(), 1, "kernels named {name}");
    let ptx = Vec::from_iter(
        kernels[0]
            .images()
            .filter(|image| image.target().starts_with("sm_"))
            .filter_map(|image| image.text()),
    );
    assert!(!ptx.is_empty(), "this test needs an NVIDIA target in KERNITE_TARGETS");
    ptx
}
