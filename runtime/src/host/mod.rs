//! What the host calls: devices, their memory, and launches.

pub mod buffer;
pub mod constant;
pub mod device;
pub mod device_copy;
pub mod grid;
pub mod launch;
pub mod masters;
pub mod param;
pub mod print;
pub mod registry;
pub mod slice;
pub mod view;
