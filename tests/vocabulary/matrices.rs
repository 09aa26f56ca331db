//! Products on the matrix units. The entries are small integers, so every sum is exact.

use half::{bf16, f16};
use kernite::ErrorKind;
use kernite::matrix::{Accumulator, Element, Left, Right, SIDE};
use kernite::prelude::*;
use kernite_tests::{assert_error, on_every_warp_size};

use crate::assert_ptx_has;

const STRIDE: usize = SIDE + 8;

/// Writes `c + a·b + b·a`, with the first product's factors staged in shared memory.
#[kernel]
fn multiply<T: Element + DeviceCopy>(a: &[T], b: &[T], c: &[Slot<T::Sum>]) {
    let staged = shared!([[Slot<T>; SIDE * STRIDE]; 2]);
    for i in (thread::rank()..SIDE * SIDE).step_by(block::dim().x) {
        staged[0][i / SIDE * STRIDE + i % SIDE].set(a[i]);
        staged[1][i / SIDE * STRIDE + i % SIDE].set(b[i]);
    }
    block::sync();
    if warp::index() == 0 {
        let mut sum = Accumulator::from_fn(|row, column| c[row * SIDE + column].get());
        sum.add_product(&Left::load(&staged[0], STRIDE), &Right::load(&staged[1], STRIDE));
        let left = Left::from_fn(|row, column| b[row * SIDE + column]);
        sum.add_product(&left, &Right::from_fn(|row, column| a[row * SIDE + column]));
        sum.store(c, SIDE);
    }
}

#[track_caller]
fn assert_sums<T: Copy + Into<f64>>(device: &Device, sums: &[T], expected: &[T]) {
    // The units of gfx11 miss even these sums, in their last bits.
    let is_inexact = device.info().target().starts_with("gfx11");
    let round = |sum: f64| if is_inexact { (sum * 64.0).round() / 64.0 } else { sum };
    let sums = Vec::from_iter(sums.iter().map(|&it| round(it.into())));
    assert_eq!(sums, Vec::from_iter(expected.iter().map(|&it| it.into())));
}

fn check<T: Element + DeviceCopy + From<i8>>()
where
    T::Sum: DeviceCopy + From<i16> + Into<f64>,
{
    let mut random = fastrand::Rng::with_seed(5);
    let [a, b, c] = [(); 3].map(|()| Vec::from_iter((0..SIDE * SIDE).map(|_| random.i8(-9..=9))));
    let product = |left: &[i8], right: &[i8], i: usize| -> i16 {
        (0..SIDE).map(|k| i16::from(left[i / SIDE * SIDE + k] * right[k * SIDE + i % SIDE])).sum()
    };
    let expected = (0..SIDE * SIDE)
        .map(|i| (i16::from(c[i]) + product(&a, &b, i) + product(&b, &a, i)).into());
    let expected: Vec<T::Sum> = expected.collect();

    on_every_warp_size(|device| {
        let upload =
            |values: &[i8]| device.upload(&Vec::from_iter(values.iter().map(|&it| T::from(it))));
        let mut sums = device.upload(&Vec::from_iter(c.iter().map(|&it| i16::from(it).into())))?;
        let (a, b) = (upload(&a)?, upload(&b)?);
        multiply::<T>::launch(device, Grid::new(1, 64), &a, &b, &mut sums)?;
        assert_sums(device, &sums.to_vec()?, &expected);

        let short = multiply::<T>::launch(device, Grid::new(1, 20), &a, &b, &mut sums);
        assert_error(
            short.and_then(|()| device.wait()),
            ErrorKind::Fault,
            &["whole warp", "matrices.rs"],
        );
        Ok(())
    });
}

#[test]
fn of_f16() {
    check::<f16>();
    let instructions =
        ["mma.sync.aligned.m16n8k16.row.col.f32.f16", "ldmatrix.sync.aligned.m8n8.x4.trans"];
    assert_ptx_has("multiply<half::binary16", &instructions);
}

#[test]
fn of_bf16() {
    check::<bf16>();
    assert_ptx_has("multiply<half::bfloat", &["mma.sync.aligned.m16n8k16.row.col.f32.bf16"]);
}

#[test]
fn of_f64() {
    check::<f64>();
    assert_ptx_has("multiply<f64>", &["mma.sync.aligned.m16n8k16.row.col.f64"]);
}

#[test]
fn of_swizzled_packets_and_into_cells_at_any_alignment() {
    type Eight = Packet<f16, 8>;

    #[kernel(block = 64)]
    fn square_packets(a: &[Eight], (start, stride): (usize, usize), square: &[Slot<f32>]) {
        let (staged, own) = (shared!([Slot<Eight>; 2 * SIDE]), thread::rank());
        let place = |row: usize, half: usize| 2 * row + (half ^ (row / 4 % 2));
        if let Some(&packet) = a.get(own) {
            staged[place(own / 2, own % 2)].set(packet);
        }
        block::sync();
        if warp::index() == 0 {
            let mut sum = Accumulator::zero();
            sum.add_product(
                &Left::load_packets(staged, place),
                &Right::load_packets(staged, place),
            );
            sum.store(&square[start..], stride);
        }
    }

    let a = Vec::from_iter((0..SIDE * SIDE).map(|i| (i * i % 19) as f32 - 9.0));
    on_every_warp_size(|device| {
        let halves = device.upload(&Vec::from_iter(a.iter().map(|&it| f16::from_f32(it))))?;
        for (start, stride) in [(0, SIDE), (1, SIDE), (0, SIDE + 1), (2, SIDE + 2)] {
            let mut expected = vec![0.0; start + SIDE * stride];
            let mut square = device.upload(&expected)?;
            square_packets::launch(
                device,
                Grid::new(1, 64),
                &halves.cast()?,
                (start, stride),
                &mut square,
            )?;
            for (row, column) in (0..SIDE * SIDE).map(|i| (i / SIDE, i % SIDE)) {
                let terms = (0..SIDE).map(|k| a[row * SIDE + k] * a[k * SIDE + column]);
                expected[start + row * stride + column] = terms.sum();
            }
            assert_sums(device, &square.to_vec()?, &expected);
        }
        Ok(())
    });
    assert_ptx_has("square_packets", &["ldmatrix.sync.aligned.m8n8.x4.trans"]);
    for ptx in crate::sm_90_ptx("square_packets") {
        assert!(ptx.contains("st.global.v2.b32") || ptx.contains("st.global.b64"), "{ptx}");
    }
}

#[test]
fn each_entry_is_visited_once() {
    #[kernel]
    fn visit(counts: &[AtomicU32]) {
        if warp::index() == 0 {
            Accumulator::<f64>::from_fn(|row, column| (row * SIDE + column) as f64).for_each(
                |row, column, value| {
                    counts[row * SIDE + column].fetch_add(value as u32 + 1, Ordering::Relaxed);
                },
            );
        }
    }

    on_every_warp_size(|device| {
        let mut counts = device.zeroed(SIDE * SIDE)?;
        visit::launch(device, Grid::new(1, 64), &mut counts)?;
        assert_eq!(counts.to_vec()?, Vec::from_iter(1..=256));
        Ok(())
    });
}
