//! Where a thread is in the grid, and which elements are its own.

use kernite::Dim3;
use kernite::prelude::*;
use kernite_tests::on_every_device;

fn axes(Dim3 { x, y, z }: Dim3) -> [usize; 3] {
    [x, y, z]
}

/// Every index of a box of `size`, with x fastest.
fn places([nx, ny, nz]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..nz).flat_map(move |z| (0..ny).flat_map(move |y| (0..nx).map(move |x| [x, y, z])))
}

type Position = [[usize; 3]; 4];

fn position() -> Position {
    [thread::index(), block::index(), block::dim(), grid::dim()].map(axes)
}

fn positions(blocks: [usize; 3], threads: [usize; 3]) -> Vec<Position> {
    let in_block = |block| places(threads).map(move |thread| [thread, block, threads, blocks]);
    places(blocks).flat_map(in_block).collect()
}

#[test]
fn each_thread_knows_its_place_in_three_dimensions() {
    #[kernel]
    fn locate(out: &[Slot<Position>]) {
        out[thread::global_index()].set(position());
    }

    on_every_device(|device| {
        let expected = positions([2, 3, 4], [5, 3, 2]);
        let mut out = device.zeroed(expected.len())?;
        locate::launch(device, Grid::new((2, 3, 4), (5, 3, 2)), &mut out)?;
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn cover_uses_the_kernels_own_block() {
    #[kernel(block = (4, 3, 2))]
    fn locate(out: &[Slot<Position>]) {
        out[thread::global_index()].set(position());
    }

    on_every_device(|device| {
        let mut out = device.zeroed(3 * 24)?;
        locate::launch(device, Grid::cover(2 * 24 + 1), &mut out)?;
        assert_eq!(out.to_vec()?, positions([3, 1, 1], [4, 3, 2]));
        Ok(())
    });
}

#[test]
fn any_grid_covers_each_element_once() {
    #[kernel]
    fn add_index(values: Disjoint<usize>) {
        for (i, value) in values {
            *value += i + 1;
        }
    }

    let grids = [
        Grid::new(1, 1),
        Grid::new(3, 7),
        Grid::new((2, 2, 2), (3, 2, 5)),
        Grid::new(2, 1024),
        Grid::cover(1000),
        Grid::cover(10),
    ];
    on_every_device(|device| {
        for grid in grids {
            let mut values = device.zeroed(1000)?;
            add_index::launch(device, grid, &mut values)?;
            assert_eq!(values.to_vec()?, Vec::from_iter(1..=1000), "{grid:?}");
        }
        Ok(())
    });
}

#[test]
#[should_panic = "only inside a launch"]
fn indices_panic_outside_a_launch() {
    thread::index();
}
