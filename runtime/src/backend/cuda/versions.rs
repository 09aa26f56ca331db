//! Explains why a driver for CUDA 12.0 refuses the image of a kernel with large parameters.

use cudarc::driver::sys::CUresult;
use kernite_abi::SMALL_PARAMETER_BYTES;

/// What to add to the error of a load of `code` that gave `status`.
pub fn advice(status: CUresult, code: &[u8]) -> String {
    let is_too_new = status == CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    if !is_too_new || !String::from_utf8_lossy(code).contains("\n.version 8.1") {
        return String::new();
    }
    format!(
        "; it is in PTX 8.1, as a kernel with over {SMALL_PARAMETER_BYTES} bytes of parameters must \
         be; install driver 530 or later, for CUDA 12.1, or pass large values in a buffer"
    )
}

#[test]
fn only_a_refusal_of_that_version_is_blamed_on_parameters() {
    let too_new = CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    assert!(advice(too_new, b"//\n.version 8.1\n").contains("4096 bytes of parameters"));
    assert_eq!(advice(too_new, b"//\n.version 8.6\n"), "");
    assert_eq!(advice(CUresult::CUDA_ERROR_INVALID_PTX, b"//\n.version 8.1\n"), "");
}
