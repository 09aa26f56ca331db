//! The devices that a module's calls share.

use dlpark::ffi::{DLDevice, DLDeviceType};
use parking_lot::Mutex;
use pyo3::prelude::*;

use super::retired;
use crate::{Device, DeviceKind, Result};

/// Each under every name that has opened it.
static OPEN: Mutex<Vec<(String, Device)>> = Mutex::new(Vec::new());

/// The device on which [`with_tensors`](super::with_tensors) runs tensors of `cpu`, `cuda:N` or
/// `hip:N`. It is opened once, so buffers that are made on it can meet tensors in later calls.
///
/// `cpu` is the checker or another variant, if `KERNITE_DEVICE` names one.
pub fn device(py: Python<'_>, name: &str) -> PyResult<Device> {
    if let Some((_, device)) = OPEN.lock().iter().find(|(known, _)| known == name) {
        return Ok(device.clone());
    }
    let (device, is_first) = py.detach(|| {
        let opened = open(name)?;
        let mut open = OPEN.lock();
        let same = open.iter().find(|(_, it)| it.info().id() == opened.info().id());
        let device = same.map_or(&opened, |(_, it)| it).clone();
        open.push((name.into(), device.clone()));
        Result::<_>::Ok((device, open.len() == 1))
    })?;
    if is_first {
        // Otherwise nothing would tell of a panic in the program's last call.
        py.import("atexit")?.call_method1("register", (wrap_pyfunction!(wait, py)?,))?;
    }
    Ok(device)
}

fn open(name: &str) -> Result<Device> {
    let choice = std::env::var("KERNITE_DEVICE").unwrap_or_default().to_lowercase();
    let is_variant = ["cpu", "check"].iter().any(|it| choice.trim().starts_with(it));
    if name == "cpu" && is_variant { Device::best() } else { Device::open(name) }
}

/// Waits for all work on the devices that this module has used, and raises a kernel's panic if no
/// call has. It also frees the arrays that Python has dropped.
#[pyfunction]
pub fn wait(py: Python<'_>) -> PyResult<()> {
    let devices = Vec::from_iter(OPEN.lock().iter().map(|(_, device)| device.clone()));
    Ok(py.detach(|| retired::free().and_then(|()| devices.iter().try_for_each(Device::wait)))?)
}

/// The kind of device that runs kernels on memory at `place`, and its number.
pub fn runner_of(place: DLDevice) -> Option<(DeviceKind, i32)> {
    match place.device_type {
        DLDeviceType::CPU | DLDeviceType::CUDAHOST | DLDeviceType::ROCMHOST => {
            Some((DeviceKind::Cpu, 0))
        }
        DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => Some((DeviceKind::Cuda, place.device_id)),
        DLDeviceType::ROCM => Some((DeviceKind::Hip, place.device_id)),
        _ => None,
    }
}

/// Where DLPack says that `device`'s buffers are.
pub fn place_of(device: &Device) -> Option<DLDevice> {
    let device_type = match device.kind() {
        DeviceKind::Cpu => DLDeviceType::CPU,
        DeviceKind::Cuda => DLDeviceType::CUDA,
        DeviceKind::Hip => DLDeviceType::ROCM,
        DeviceKind::OpenCl => return None,
    };
    Some(DLDevice { device_type, device_id: device.info().ordinal as i32 })
}
