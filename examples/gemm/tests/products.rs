//! Each kernel gives the host's product, of whole numbers that every type sums exactly.

use half::f16;
use kernite::prelude::*;
use kernite::{DeviceKind, ErrorKind, Matrix, Pod, Queue, Result};
use kernite_gemm::half::{TILINGS, multiply_then};
use kernite_gemm::{double, gelu, single};
use kernite_tests::on_every_device;

embed_kernels!();

/// No tile divides these, and the first has several tiles for each block.
const SHAPES: [[usize; 3]; 2] = [[130, 264, 72], [3, 8, 264]];

/// Returns whether the device could launch it.
fn check<T: Pod + From<i8> + Into<f64>>(
    device: &Device,
    [m, n, k]: [usize; 3],
    finish: impl Fn(f64, usize) -> f64,
    multiply: impl FnOnce([Matrix<T>; 2], &mut Buffer<T>) -> Result<()>,
) -> Result<bool> {
    let mut random = fastrand::Rng::with_seed(1);
    let [a, b] = [m * k, k * n].map(|len| Vec::from_iter((0..len).map(|_| random.i8(-2..=2))));
    let upload =
        |values: &[i8]| device.upload(&Vec::from_iter(values.iter().map(|&it| T::from(it))));
    let (left, right, mut c) = (upload(&a)?, upload(&b)?, device.zeroed(m * n)?);
    match multiply([left.matrix(m, k)?, right.matrix(k, n)?], &mut c) {
        Err(error) if matches!(error.kind(), ErrorKind::NoImage | ErrorKind::InvalidLaunch) => {
            return Ok(false);
        }
        launched => launched?,
    }
    for (i, found) in c.to_vec()?.into_iter().enumerate() {
        let sum = (0..k).map(|depth| f64::from(a[i / n * k + depth] * b[depth * n + i % n])).sum();
        assert_eq!(found.into(), finish(sum, i % n), "element {i} of {m} × {n} × {k}");
    }
    Ok(true)
}

#[test]
fn halves_in_each_tiling_that_fits() {
    on_every_device(|device| {
        for (tiling, shape @ [m, n, _]) in
            TILINGS.into_iter().flat_map(|it| SHAPES.map(|shape| (it, shape)))
        {
            // The CPU multiplies one element at a time.
            let is_slow =
                device.kind() == DeviceKind::Cpu && tiling != TILINGS[0] && tiling[3] == 1;
            if is_slow || tiling[4] > 1 && tiling[4] * m * n > 128 * 128 {
                continue;
            }
            let bias = device.upload(&Vec::from_iter((0..n).map(|column| column as f32)))?;
            let finish = |sum: f64, column| column as f64 - sum;
            let has_run = check::<f16>(device, shape, finish, |factors, c| {
                multiply_then(device, &[tiling], factors, &bias, c, |sum, bias| bias - sum)
                    .map(drop)
            })?;
            let has_room = device.info().max_shared_bytes() >= 227 << 10 && tiling[3] == 1;
            assert!(has_run || tiling != TILINGS[0] && !has_room, "{tiling:?} was refused");
        }
        Ok(())
    });
}

/// Nothing is tuned in a capture, which spares the CPU twenty runs.
fn tuned_on_gpus(device: &Device, launch: impl FnOnce(&dyn Queue) -> Result<()>) -> Result<()> {
    match device.kind() {
        DeviceKind::Cpu => device.capture(|graph| launch(graph))?.launch(device),
        _ => launch(device),
    }
}

#[test]
fn singles_and_doubles() {
    on_every_device(|device| {
        for shape in SHAPES {
            assert!(check(
                device,
                shape,
                |sum, _| sum,
                |factors, c| {
                    tuned_on_gpus(device, |queue| single::multiply(&queue, factors, c))
                }
            )?);
            assert!(check(
                device,
                shape,
                |sum, _| sum,
                |factors, c| {
                    tuned_on_gpus(device, |queue| double::multiply(&queue, factors, c))
                }
            )?);
        }
        Ok(())
    });
}

#[test]
fn gelu_is_near_its_definition() {
    for x in (-40..40).map(|n| n as f32 / 8.0) {
        let exact = 0.5 * x * kernite::maths::erfc(-x * std::f32::consts::FRAC_1_SQRT_2);
        assert!((gelu(x) - exact).abs() < 1e-3, "{} for {x}", gelu(x));
    }
}
