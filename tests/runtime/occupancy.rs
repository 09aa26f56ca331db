//! What a kernel needs of a device, and the grids that follow.

use kernite::prelude::*;
use kernite::{CachePreference, DeviceKind, ErrorKind, Result};
use kernite_tests::{assert_error, on_every_device};

#[kernel]
fn measure(out: Disjoint<usize>) {
    let (threads, blocks) = (block::dim(), grid::dim());
    let shared_bytes = block::dynamic_shared::<Slot<u8>>().len();
    for (i, out) in out {
        *out = [blocks.x, blocks.y, threads.x, threads.y, shared_bytes][i];
    }
}

fn shape_of(device: &Device, grid: Grid) -> Result<Vec<usize>> {
    let mut out = device.zeroed(5)?;
    measure::launch(device, grid, &mut out)?;
    out.to_vec()
}

#[test]
fn cover_uses_the_block_with_the_best_occupancy() {
    on_every_device(|device| {
        let best = measure::kernel().occupancy(device, |_| 0)?;
        let (threads, info) = (best.block_threads, device.info());
        assert!(
            threads % info.warp_size() == 0 && best.min_blocks >= info.multiprocessors(),
            "{best:?}"
        );
        assert_eq!(shape_of(device, Grid::cover(threads + 1))?, [2, 1, threads, 1, 0]);
        Ok(())
    });
}

#[test]
fn dynamic_shared_memory_limits_the_block() {
    on_every_device(|device| {
        let each = device.info().max_shared_bytes() / 100;
        let threads =
            measure::kernel().occupancy(device, |threads| 4 + each * threads)?.block_threads;
        assert!(threads < 100, "{threads}");
        let grid = Grid::cover(1).shared_bytes(4).shared_bytes_per_thread(each);
        assert_eq!(shape_of(device, grid)?, [1, 1, threads, 1, 4 + each * threads]);

        let full = measure::kernel().occupancy(device, |_| device.info().max_shared_bytes())?;
        assert_eq!(full.min_blocks, device.info().multiprocessors());
        let hopeless = measure::kernel().occupancy(device, |_| usize::MAX);
        assert_error(hopeless, ErrorKind::InvalidLaunch, &["shared memory"]);
        Ok(())
    });
}

#[test]
fn a_grid_can_be_given_in_threads() {
    on_every_device(|device| {
        assert_eq!(shape_of(device, Grid::cover_with(65, 32))?, [3, 1, 32, 1, 0]);
        assert_eq!(shape_of(device, Grid::cover_with((16, 9), (8, 4)))?, [2, 3, 8, 4, 0]);
        assert_eq!(shape_of(device, Grid::cover_with(0, 0))?, [0; 5]);
        for block in [(0, 1), (8, 0)] {
            let refused = shape_of(device, Grid::cover_with(10, block));
            assert_error(refused, ErrorKind::InvalidLaunch, &["cover nothing"]);
        }
        Ok(())
    });
}

#[test]
fn resources_count_what_the_kernel_declares() {
    #[kernel(block = (16, 4))]
    fn hungry(index: usize, values: &[Slot<u32>]) {
        let tile = shared!([Slot<u32>; 500]);
        let mut local = [0; 700];
        for (i, value) in local.iter_mut().enumerate() {
            *value = values[i * index].get();
        }
        tile[local[index] as usize].set(1);
        block::sync();
        values[0].set(tile[index].get());
    }

    on_every_device(|device| {
        let (kernel, is_gpu) = (hungry::kernel(), device.kind() != DeviceKind::Cpu);
        let resources = kernel.resources(device)?;
        assert!((2000..2100).contains(&resources.shared_bytes), "{resources:?}");
        assert_eq!(
            (resources.registers > 0, resources.local_bytes >= 2400),
            (is_gpu && device.kind() != DeviceKind::OpenCl, is_gpu),
            "{resources:?}"
        );
        assert_eq!(kernel.occupancy(device, |_| 0)?.block_threads, 64);
        Ok(())
    });
}

#[test]
fn a_cache_preference_changes_no_result() {
    on_every_device(|device| {
        for preference in [CachePreference::L1, CachePreference::Shared, CachePreference::Default] {
            measure::kernel().prefer_cache(device, preference)?;
            assert_eq!(
                shape_of(device, Grid::new(1, 8).shared_bytes(60_000))?,
                [1, 1, 8, 1, 60_000]
            );
        }
        Ok(())
    });
}
