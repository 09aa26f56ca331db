//! Asks NVIDIA's driver which GPUs this machine has.

use std::ffi::c_int;

use libloading::Library;

const NO_DEVICE: c_int = 100;
const CAPABILITY_MAJOR: c_int = 75;
const CAPABILITY_MINOR: c_int = 76;

/// The compute capability of each GPU, such as 90, or why there is none.
pub fn capabilities() -> Result<Vec<u32>, String> {
    // SAFETY: the library of this name is the driver, which any program may load.
    let driver = unsafe { Library::new("libcuda.so.1") }
        .map_err(|_| "NVIDIA's driver, libcuda.so.1, was not found")?;
    // Its threads outlive this call.
    let driver = Box::leak(Box::new(driver));

    macro_rules! call {
        ($name:ident($($argument:expr => $type:ty),*)) => {{
            let name = stringify!($name);
            // SAFETY: the types are those of `cuda.h`, and each pointer is to a local variable.
            let status = unsafe {
                let function = driver.get::<unsafe extern "C" fn($($type),*) -> c_int>(name);
                function.map_err(|_| format!("libcuda.so.1 has no {name}"))?($($argument),*)
            };
            match status {
                0 => {}
                NO_DEVICE => return Err("NVIDIA's driver finds no GPU".into()),
                _ => return Err(format!("NVIDIA's driver fails in {name}, with error {status}")),
            }
        }};
    }

    let mut count = 0;
    call!(cuInit(0 => u32));
    call!(cuDeviceGetCount(&mut count => *mut c_int));
    let capability = |ordinal| {
        let (mut gpu, mut major, mut minor) = (0, 0, 0);
        call!(cuDeviceGet(&mut gpu => *mut c_int, ordinal => c_int));
        for (part, name) in [(&mut major, CAPABILITY_MAJOR), (&mut minor, CAPABILITY_MINOR)] {
            call!(cuDeviceGetAttribute(part => *mut c_int, name => c_int, gpu => c_int));
        }
        Ok((10 * major + minor) as u32)
    };
    (0..count).map(capability).collect()
}
