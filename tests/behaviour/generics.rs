//! Kernels that are generic over types, consts and closures. The launches name the instances.

use std::fmt::Debug;
use std::ops::Add;

use kernite::Result;
use kernite::prelude::*;
use kernite_tests::on_every_device;

#[kernel]
fn add_repeatedly<T, const TIMES: usize>(step: T, values: Disjoint<T>)
where
    T: Copy + Add<Output = T>,
{
    for (_, value) in values {
        *value = (0..TIMES).fold(*value, |sum, _| sum + step);
    }
}

fn added<T, const TIMES: usize>(device: &Device, start: T, step: T) -> Result<T>
where
    T: DeviceCopy + Add<Output = T>,
{
    let mut values = device.upload(&[start])?;
    add_repeatedly::<T, TIMES>::launch(device, Grid::cover(1), step, &mut values)?;
    Ok(values.to_vec()?[0])
}

#[test]
fn instances_are_found_through_generic_host_code() {
    on_every_device(|device| {
        assert_eq!(added::<u8, 2>(device, 1, 10)?, 21);
        assert_eq!(added::<u8, 3>(device, 1, 10)?, 31);
        assert_eq!(added::<f64, 3>(device, 0.5, 0.25)?, 1.25);
        Ok(())
    });
}

#[test]
fn a_trait_of_the_crate_chooses_the_code() {
    trait Operation {
        type Value: DeviceCopy + PartialEq + Debug;
        const START: Self::Value;
        fn apply(value: Self::Value, operand: u32) -> Self::Value;
    }
    enum Product {}
    impl Operation for Product {
        type Value = u64;
        const START: u64 = 1;
        fn apply(value: u64, operand: u32) -> u64 {
            value * u64::from(operand)
        }
    }
    enum AnyOdd {}
    impl Operation for AnyOdd {
        type Value = bool;
        const START: bool = false;
        fn apply(value: bool, operand: u32) -> bool {
            value || operand % 2 == 1
        }
    }

    #[kernel]
    fn fold<O: Operation>(operands: &[u32], out: Disjoint<O::Value>) {
        for (_, out) in out {
            *out = operands.iter().copied().fold(O::START, O::apply);
        }
    }

    on_every_device(|device| {
        let operands = device.upload(&[2, 3, 4])?;
        let (mut product, mut any_odd) = (device.zeroed(1)?, device.upload(&[false])?);
        fold::<Product>::launch(device, Grid::cover(1), &operands, &mut product)?;
        fold::<AnyOdd>::launch(device, Grid::cover(1), &operands, &mut any_odd)?;
        assert_eq!((product.to_vec()?, any_odd.to_vec()?), (vec![24], vec![true]));
        Ok(())
    });
}

#[test]
fn the_block_and_shared_memory_can_depend_on_consts() {
    #[kernel(block = (N, N, 1))]
    fn transpose<T: kernite::Pod, const N: usize>(matrix: &[Slot<T>]) {
        let tile = shared!([[Slot<T>; N]; N]);
        let (x, y) = (thread::index().x, thread::index().y);
        tile[y][x].set(matrix[y * N + x].get());
        block::sync();
        matrix[y * N + x].set(tile[x][y].get());
    }

    on_every_device(|device| {
        let mut small = device.upload(&[1_u8, 2, 3, 4])?;
        transpose::<_, 2>::launch(device, Grid::cover(1), &mut small)?;
        assert_eq!(small.to_vec()?, [1, 3, 2, 4]);

        let mut large = device.upload(&Vec::from_iter(0..144_u64))?;
        transpose::<_, 12>::launch(device, Grid::new(1, (12, 12)), &mut large)?;
        assert_eq!(large.to_vec()?, Vec::from_iter((0..144).map(|i| i % 12 * 12 + i / 12)));
        Ok(())
    });
}

#[kernel]
fn tabulate<F>(function: F, out: Disjoint<usize>)
where
    F: Fn(usize) -> usize + Copy + Send + Sync + 'static,
{
    for (i, out) in out {
        *out = function(i);
    }
}

#[test]
fn closures_bring_their_captures() {
    on_every_device(|device| {
        let mut out = device.zeroed(3)?;
        for factor in [2_u8, 5] {
            let offsets = [100, 200, 300];
            let function = move |i: usize| usize::from(factor) * i + offsets[i];
            tabulate::launch(device, Grid::cover(3), function, &mut out)?;
            assert_eq!(out.to_vec()?, [0, 1, 2].map(function));
        }
        Ok(())
    });
}

#[test]
fn closures_of_one_shape_are_different_instances() {
    fn square(i: usize) -> usize {
        i * i
    }

    on_every_device(|device| {
        let mut out = device.zeroed(9)?;
        tabulate::launch(device, Grid::cover(3), |i| i + 1, &mut out.view_mut(..3)?)?;
        tabulate::launch(device, Grid::cover(3), |i| i + 2, &mut out.view_mut(3..6)?)?;
        tabulate::launch(device, Grid::cover(3), square, &mut out.view_mut(6..)?)?;
        assert_eq!(out.to_vec()?, [1, 2, 3, 2, 3, 4, 0, 1, 4]);
        Ok(())
    });
}

#[test]
fn impl_trait_parameters_mix_with_named_ones() {
    #[kernel]
    fn compose<const N: usize>(
        seed: impl Into<u64> + Copy,
        step: impl Fn(&u64) -> u64,
        mut finish: impl FnMut(u64) -> u64,
        out: Disjoint<u64>,
    ) {
        for (_, out) in out {
            let value = (0..N).fold(seed.into(), |value, _| step(&value));
            *out = finish(value) + finish(0);
        }
    }

    on_every_device(|device| {
        let (mut out, mut calls) = (device.zeroed(2)?, 0);
        let count_calls = move |value| {
            calls += 1;
            value + calls
        };
        compose::<3>::launch(device, Grid::cover(2), 5_u8, |x| x * 2, count_calls, &mut out)?;
        assert_eq!(out.to_vec()?, [43, 43], "each thread has its own copy");
        Ok(())
    });
}
