//! A buffer in chunks, rows and tiles.

use kernite::ErrorKind;
use kernite::prelude::*;
use kernite_tests::{assert_error, on_every_device};

#[test]
fn each_thread_gets_whole_chunks() {
    #[kernel]
    fn cross(pairs: &[[i32; 2]], triples: Disjoint<[i32; 3]>) {
        for (i, triple) in triples {
            let [a, b] = pairs[i];
            *triple = [a, b, a * b];
        }
    }

    on_every_device(|device| {
        let (pairs, mut triples) = (device.upload(&[1, 2, 3, 4, 5, 6])?, device.zeroed::<i32>(9)?);
        cross::launch(device, Grid::new(1, 2), &pairs.chunks()?, &mut triples.chunks_mut()?)?;
        assert_eq!(triples.to_vec()?, [1, 2, 2, 3, 4, 12, 5, 6, 30]);
        Ok(())
    });
}

#[test]
fn each_thread_gets_whole_rows() {
    #[kernel]
    fn running_sums(table: DisjointRows<u32>) {
        for (y, row) in table.rows() {
            row.iter_mut().fold(y as u32 * 100, |sum, value| {
                *value += sum;
                *value
            });
        }
    }

    on_every_device(|device| {
        let mut table = device.upload(&[1; 15])?;
        running_sums::launch(device, Grid::new(2, 1), table.rows_mut(3)?)?;
        assert_eq!(table.to_vec()?, Vec::from_iter((0..15).map(|i| i / 3 * 100 + i % 3 + 1)));
        Ok(())
    });
}

#[test]
fn any_grid_covers_every_element_of_the_tiles_once() {
    #[kernel]
    fn number(plane: DisjointTiles<usize, 8, 3>) {
        let width = plane.width();
        for ((x, y), value) in plane.elements() {
            *value += y * width + x + 1;
        }
    }

    on_every_device(|device| {
        let grids = [
            Grid::new(1, 1),
            Grid::new((3, 4), (8, 3)),
            Grid::new((2, 1, 2), 7),
            Grid::new((9, 9), 40),
        ];
        for grid in grids {
            let mut plane = device.zeroed(21 * 10)?;
            number::launch(device, grid, plane.rows_mut(21)?)?;
            assert_eq!(plane.to_vec()?, Vec::from_iter(1..=21 * 10), "with {grid:?}");
        }
        Ok(())
    });
}

#[test]
fn a_transpose_needs_no_cells_in_its_output() {
    #[kernel(block = (16, 4))]
    fn transpose(from: &[u32], to: DisjointTiles<u32, 16, 16>) {
        let (staged, width, height) = (shared!([[Slot<u32>; 17]; 16]), to.width(), to.height());
        for tile in to.tiles() {
            let ((left, top), y) = (tile.corner(), thread::index().x);
            for x in
                (thread::index().y..16).step_by(4).filter(|x| left + x < width && top + y < height)
            {
                staged[x][y].set(from[(left + x) * height + top + y]);
            }
            block::sync();
            tile.elements().for_each(|((x, y), value)| *value = staged[x][y].get());
            block::sync();
        }
    }

    on_every_device(|device| {
        let (from, mut to) = (device.upload(&Vec::from_iter(0..37 * 20))?, device.zeroed(37 * 20)?);
        transpose::launch(device, Grid::new((2, 1), (16, 4)), &from, to.rows_mut(37)?)?;
        assert_eq!(to.to_vec()?, Vec::from_iter((0..37 * 20).map(|i| i % 37 * 20 + i / 37)));
        Ok(())
    });
}

#[test]
fn a_shape_that_does_not_fit_is_refused() {
    on_every_device(|device| {
        let mut values = device.zeroed::<f32>(10)?;
        assert_error(values.chunks::<3>(), ErrorKind::OutOfRange, &["10 elements", "[f32; 3]"]);
        assert_error(values.rows_mut(4), ErrorKind::OutOfRange, &["rows of 4"]);
        assert_error(values.rows_mut(0), ErrorKind::OutOfRange, &["rows of 0"]);
        assert_error(
            values.view(1..9)?.cast::<Packet<f32, 4>>(),
            ErrorKind::OutOfRange,
            &["16 bytes"],
        );
        Ok(())
    });
}
