//! A launch has the same results whether or not it fits the fastest entry point, and is still proved.
//!
//! That one takes the grid to cover the buffers, and buffers and rows to be aligned.

use kernite::prelude::*;
use kernite::{DeviceKind, Result};
use kernite_tests::{fault_of, on_every_device};

/// Asserts that the launches so far were proved, where they can be.
#[track_caller]
fn assert_proved(device: &Device) -> Result<()> {
    let has_proofs = !cfg!(debug_assertions) && device.kind() != DeviceKind::Cpu;
    let verdicts = device.verdicts()?;
    assert!(!verdicts.is_empty());
    verdicts.iter().for_each(|verdict| assert_eq!(verdict.is_proved(), has_proofs, "{verdict}"));
    Ok(())
}

fn numbers(len: usize) -> Vec<u32> {
    Vec::from_iter((1..=len as u32).map(|it| it * it))
}

#[test]
fn each_buffer_is_covered_or_not_by_its_own_length() {
    #[kernel]
    fn add_to_both(from: &[u32], first: Disjoint<u32>, second: Disjoint<u32>) {
        first.into_iter().for_each(|(i, to)| *to += from[i]);
        second.into_iter().for_each(|(i, to)| *to += from[i]);
    }

    on_every_device(|device| {
        let from = device.upload(&numbers(100))?;
        for (a, b) in [(48, 48), (49, 48), (48, 49), (47, 1), (100, 0), (48, 48)] {
            let (mut first, mut second) = (device.zeroed(a)?, device.zeroed(b)?);
            add_to_both::launch(device, Grid::new(3, 16), &from, &mut first, &mut second)?;
            assert_eq!((first.to_vec()?, second.to_vec()?), (numbers(a), numbers(b)));
            assert_proved(device)?;
        }
        Ok(())
    });
}

#[test]
fn rows_of_any_length_start_anywhere() {
    #[kernel]
    fn add_pairs(from: &[u32], to: DisjointRows<u32>) {
        let width = to.width();
        for (y, row) in to.rows() {
            let start = y * width;
            (row[0], row[1]) = (row[0] + from[start], row[1] + from[start + 1]);
            (2..width).for_each(|x| row[x] += from[start + x]);
        }
    }

    on_every_device(|device| {
        for (width, height) in [(8, 6), (8, 7), (4, 5), (3, 6), (6, 13), (7, 6), (19, 3)] {
            for (skipped, spare) in [(0, 0), (1, 0), (0, 2), (4, 3)] {
                let (len, host) = (width * height, numbers(width * height + skipped));
                let (from, mut to) = (device.upload(&host)?, device.zeroed(len + spare)?);
                let (from, mut view) = (from.view(skipped..)?, to.view_mut(spare..)?);
                add_pairs::launch(device, Grid::new(2, 3), &from, view.rows_mut(width)?)?;
                assert_eq!(to.to_vec()?, [&vec![0; spare], &host[skipped..]].concat());
                assert_proved(device)?;
            }
        }
        Ok(())
    });
}

#[kernel(block = (X, Y))]
fn add_tiles<const W: usize, const X: usize, const Y: usize>(
    from: &[u32],
    to: DisjointTiles<u32, W, 4>,
) {
    let width = to.width();
    to.elements().for_each(|((x, y), to)| *to += from[y * width + x]);
}

/// For tiles of `W` by 4, in blocks of `X` by `Y`.
fn check_tiles<const W: usize, const X: usize, const Y: usize>() {
    on_every_device(|device| {
        for (width, height) in [(2 * W, 12), (2 * W + 1, 12), (2 * W, 13), (W - 1, 1), (5 * W, 30)]
        {
            let host = numbers(width * height);
            let (from, mut to) = (device.upload(&host)?, device.zeroed(host.len())?);
            for blocks in [(2, 3, 1), (2, 1, 3)] {
                to.fill(0)?;
                let grid = Grid::new(blocks, (X, Y));
                add_tiles::<W, X, Y>::launch(device, grid, &from, to.rows_mut(width)?)?;
                assert_eq!(to.to_vec()?, host, "for {width} by {height} in {grid:?}");
                assert_proved(device)?;
            }
        }
        Ok(())
    });
}

#[test]
fn tiles_are_covered_along_both_axes_or_walked() {
    // The threads are a tile's, whole rows of it, no whole rows, and more than it has.
    check_tiles::<8, 8, 4>();
    check_tiles::<8, 8, 3>();
    check_tiles::<5, 7, 1>();
    check_tiles::<5, 6, 5>();
}

#[test]
fn fields_are_loaded_together_only_from_an_aligned_buffer() {
    #[kernel]
    fn choose(from: &[[u32; 4]], to: Disjoint<[u32; 2]>) {
        for (i, to) in to {
            let own = &from[i];
            *to = if own[0].is_multiple_of(3) { [own[1], own[2] / own[0]] } else { [own[3], 0] };
        }
    }

    on_every_device(|device| {
        let host = numbers(44);
        let (from, mut to) = (device.upload(&host)?, device.zeroed::<u32>(21)?);
        for (read, write) in [(0, 0), (1, 0), (2, 0), (4, 0), (0, 1)] {
            let (from, mut to) = (from.view(read..read + 40)?, to.view_mut(write..write + 20)?);
            choose::launch(device, Grid::cover(10), &from.chunks()?, &mut to.chunks_mut()?)?;
            let chosen =
                |&[a, b, c, d]: &[u32; 4]| if a.is_multiple_of(3) { [b, c / a] } else { [d, 0] };
            let expected = host[read..read + 40].as_chunks().0.iter().flat_map(chosen);
            assert_eq!(to.to_vec()?, Vec::from_iter(expected));
            assert_proved(device)?;
        }
        Ok(())
    });
}

#[test]
fn each_check_in_a_nest_of_loops_names_its_own_line() {
    const FIRST: u32 = line!() + 4;
    #[kernel]
    fn follow(starts: &[u32], links: &[u32], values: &[u32], sums: Disjoint<u32>) {
        for (i, sum) in sums {
            let mut at = starts[i] as usize;
            while links[at] != 0 {
                *sum += values[at];
                at = links[at] as usize;
                *sum /= values[at];
            }
        }
    }

    on_every_device(|device| {
        let (starts, links) = (device.upload(&[0, 1, 4, 3])?, device.upload(&[2, 0, 3, 0, 1])?);
        let (values, mut sums) = (device.upload(&[8, 2, 4, 3, 6])?, device.zeroed(4)?);
        for grid in [Grid::cover(4), Grid::new(1, 3)] {
            sums.fill(0)?;
            follow::launch(device, grid, &starts, &links, &values, &mut sums)?;
            assert_eq!(sums.to_vec()?, [2, 0, 3, 0]);
            assert_proved(device)?;
            // Just one thread reaches the missing element.
            for (line, [a, b, c]) in [(0, [3, 5, 5]), (1, [4, 4, 5]), (2, [4, 5, 4])] {
                let (starts, links, values) =
                    (starts.view(..a)?, links.view(..b)?, values.view(..c)?);
                let launch = follow::launch(device, grid, &starts, &links, &values, &mut sums);
                assert_eq!(fault_of(device, launch).line(), FIRST + line);
            }
            let zero = device.upload(&[8, 2, 4, 0, 6])?;
            let fault =
                fault_of(device, follow::launch(device, grid, &starts, &links, &zero, &mut sums));
            assert_eq!((fault.line(), fault.message()), (FIRST + 4, "attempt to divide by zero"));
        }
        Ok(())
    });
}
