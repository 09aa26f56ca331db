//! A program with no Kernite macro of its own, which only launches a library's kernels.

use kernite::{ErrorKind, Grid};
use kernite_test_library::{fill, fill_with_bytes, scale};
use kernite_tests::{assert_error, on_every_device};

#[test]
fn a_librarys_kernel_runs() {
    on_every_device(|device| {
        let mut values = device.upload(&[1, 10, 100])?;
        scale::launch(device, Grid::cover(3), &mut values)?;
        assert_eq!(values.to_vec()?, [2, 30, 200]);
        Ok(())
    });
}

#[test]
fn an_instance_that_the_library_launches_runs() {
    on_every_device(|device| {
        let mut bytes = device.zeroed(2)?;
        fill_with_bytes(7, &mut bytes)?;
        assert_eq!(bytes.to_vec()?, [7, 7]);
        Ok(())
    });
}

#[test]
fn a_new_instance_asks_for_embed_kernels() {
    on_every_device(|device| {
        let launched = fill::launch(device, Grid::cover(1), 1.0_f32, &mut device.zeroed(1)?);
        assert_error(launched, ErrorKind::NoImage, &["fill<f32>", "embed_kernels!()"]);
        Ok(())
    });
}
