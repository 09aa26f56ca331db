use std::fmt::Debug;

use kernite::pipeline::{self, Outbox, Pipeline, Stage};
use kernite::prelude::*;
use kernite::{ErrorKind, Pod, TensorMap, TensorMapMut};
use kernite_tests::{assert_error, on_every_device, on_every_warp_size};

type Stages<T, const R: usize, const C: usize> = (Stage<T, R, C>, Stage<T, R, C>);

/// Copies each matrix, moved down by a row and right by `shift` columns.
#[kernel(block = 256)]
fn shifted<T: Pod, const R: usize, const C: usize>(
    from: TensorMap<T, R, C>,
    to: TensorMapMut<T, R, C>,
    shift: usize,
) {
    let (inputs, outputs) = block::carve_shared::<Stages<T, R, C>>([2, 2]);
    let (matrix, across) = (block::index().x, to.columns().div_ceil(C));
    let corners = (0..to.rows().div_ceil(R) * across).map(|n| (n / across * R, n % across * C));
    pipeline::run(
        Pipeline::new(inputs),
        |_, sender| {
            for (top, left) in corners.clone() {
                sender.load(from, (matrix, top.wrapping_sub(1), left.wrapping_sub(shift)));
            }
        },
        |group, receiver| {
            let mut outbox = Outbox::new(group, to, outputs);
            for (top, left) in corners.clone() {
                let input = receiver.wait();
                outbox.send((matrix, top, left), |output| {
                    let places = (group.rank()..R * C).step_by(128).map(|i| (i / C, i % C));
                    places.for_each(|place| output[place].set(input[place].get()));
                });
            }
        },
    );
}

fn check_edges<
    T: Pod + DeviceCopy + PartialEq + Debug + From<u8>,
    const R: usize,
    const C: usize,
>() {
    let shift = 16 / size_of::<T>();
    let (rows, columns, kept) = (2 * R + 3, 2 * C + shift, C + 1);
    let values = Vec::from_iter((0..3 * rows * columns).map(|i| T::from((i % 251) as u8 + 1)));
    let moved = |i: usize| {
        let is_inside =
            !(i / columns).is_multiple_of(rows) && (shift..shift + kept).contains(&(i % columns));
        if is_inside { values[i - columns - shift] } else { T::zeroed() }
    };
    let mut expected = Vec::from_iter((0..2 * rows * columns).map(moved));
    expected.extend(&values[expected.len()..]);
    on_every_device(|device| {
        let (from, mut to) = (device.upload(&values)?, device.upload(&values)?);
        let from = from.matrix(rows, columns)?.first_columns(kept)?;
        // The third block is outside the output, and the third matrix must stay.
        let grid = Grid::new(3, 256).shared_bytes(block::carved_bytes::<Stages<T, R, C>>([2, 2]));
        let mut part = to.view_mut(..2 * rows * columns)?;
        shifted::<T, R, C>::launch(device, grid, from, part.matrix_mut(rows, columns)?, shift)?;
        assert_eq!(to.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn edges_are_filled_and_clipped_with_each_swizzle() {
    check_edges::<u8, 8, 96>();
    check_edges::<u16, 128, 32>();
    check_edges::<f64, 16, 32>();
}

#[test]
fn a_matrix_is_an_argument_of_a_graph_and_of_a_kernel_value() {
    on_every_device(|device| {
        let (from, mut to) = (device.filled(64, 7_u8)?, device.zeroed::<u8>(64)?);
        let grid = Grid::new(1, 256).shared_bytes(block::carved_bytes::<Stages<u8, 8, 96>>([2, 2]));
        let graph = device.capture(|graph| {
            let arguments = kernite::args![from.matrix(4, 16)?, to.matrix_mut(4, 16)?, 0_usize];
            shifted::<u8, 8, 96>::kernel().launch(graph, grid, arguments)
        })?;
        graph.launch(device)?;
        assert_eq!(to.to_vec()?, [&[0; 16][..], &[7; 48]].concat());
        Ok(())
    });
}

#[test]
fn the_host_checks_a_matrix() {
    let buffer = Device::cpu().zeroed::<f32>(48).unwrap();
    let refuses = |result, phrase| assert_error(result, ErrorKind::OutOfRange, &[phrase]);
    refuses(buffer.matrix(5, 8), "48 elements are not one or more matrices of 5 × 8");
    refuses(buffer.matrix(0, 8), "matrices of 0 × 8");
    refuses(buffer.matrix(usize::MAX, 8), "not one or more");
    refuses(buffer.matrix(8, 6), "has 24 bytes");
    refuses(buffer.matrix(6, 8).unwrap().first_columns(9), "9 of a matrix's 8 columns");
    let view = buffer.view(1..17).unwrap();
    refuses(view.matrix(4, 4), "does not start at a multiple of 16 bytes");
}

#[test]
fn each_consumer_gets_what_the_producer_fills_in_run_after_run() {
    type Stages = (Stage<u32, 16, 8>, Stage<u32, 16, 8>);

    #[kernel(block = 384)]
    fn weigh(from: TensorMap<u32, 16, 8>, sums: &[Slot<u32>]) {
        let (loaded, filled) = block::carve_shared::<Stages>([3, 1]);
        let place = (thread::rank() % 128 / 8, thread::rank() % 8);
        for steps in [4, 7] {
            pipeline::run(
                (Pipeline::new(loaded), Pipeline::new(filled)),
                |group, (loader, filler)| {
                    for step in 0..steps {
                        loader.load(from, (16 * step, 0));
                        filler.fill(|tile| {
                            tile[(15 - place.0, place.1)].set((step + group.rank()) as u32)
                        });
                    }
                    // No consumer takes this one.
                    loader.load(from, (0, 0));
                },
                |group, (loaded, filled)| {
                    for _ in 0..steps {
                        let term = loaded.wait()[place].get() * filled.wait()[place].get();
                        sums[128 * group.index() + group.rank()].update(|sum| sum + term);
                    }
                },
            );
        }
    }

    let values = Vec::from_iter(0..7 * 128);
    let term = |step: u32, i: u32| (128 * step + i) * (step + (15 - i / 8) * 8 + i % 8);
    let expected =
        (0..256).map(|i| (0..4).chain(0..7).map(|step| term(step, i % 128)).sum::<u32>());
    on_every_warp_size(|device| {
        let (from, mut sums) = (device.upload(&values)?, device.zeroed(256)?);
        let grid = Grid::new(1, 384).shared_bytes(block::carved_bytes::<Stages>([3, 1]));
        weigh::launch(device, grid, from.matrix(7 * 16, 8)?, &mut sums)?;
        assert_eq!(sums.to_vec()?, Vec::from_iter(expected.clone()));
        Ok(())
    });
}
