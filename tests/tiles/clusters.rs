use kernite::pipeline::{self, Pipeline, Stage};
use kernite::prelude::*;
use kernite::{DeviceKind, ErrorKind, Result, TensorMap, cluster};
use kernite_tests::{assert_error, fault_of, on_every_device};

/// Runs `test` on the devices that have clusters, and requires that the others refuse its first launch.
fn with_clusters(test: impl Fn(&Device) -> Result<()>) {
    let number =
        |target: &str| target.strip_prefix("sm_")?.trim_end_matches('a').parse::<u32>().ok();
    on_every_device(|device| {
        let kernel =
            kernite::kernels().into_iter().find(|it| it.name().ends_with("::gather")).unwrap();
        let oldest = kernel.images().filter_map(|it| number(it.target())).min();
        if device.kind() == DeviceKind::Cpu
            || oldest.is_some() && number(device.info().target()) >= oldest
        {
            return test(device);
        }
        assert_error(test(device), ErrorKind::NoImage, &["asks for clusters"]);
        Ok(())
    });
}

/// Each block but the first of a cluster ends as soon as it may, and the first reads their cells long after.
#[kernel(block = 64, cluster = 4)]
fn gather(values: &[u32], failing: usize, far: usize, sums: &[Slot<u32>]) {
    let (own, count) = (shared!([Slot<u32>; 64]), shared!([AtomicU32; 1]));
    own[thread::rank()].set(values[thread::global_index()]);
    count[0].store(0, Ordering::Relaxed);
    cluster::sync();
    assert!(block::index().x != failing, "this block fails");
    cluster::peer(count, 0)[0].fetch_add(1, Ordering::Relaxed);
    cluster::sync();
    if cluster::rank() == 0 {
        thread::nanosleep(20_000);
        let sum: u32 =
            (0..far).map(|rank| cluster::peer(own, rank)[63 - thread::rank()].get()).sum();
        sums[block::index().x / cluster::size() * 64 + thread::rank()]
            .set(sum + count[0].load(Ordering::Relaxed));
    }
}

#[test]
fn a_block_reads_its_peers_after_they_have_ended_or_faulted() {
    let values = Vec::from_iter(0..3 * 256);
    let sum = |i: u32| (0..4).map(|rank| i / 64 * 256 + rank * 64 + 63 - i % 64).sum::<u32>() + 256;
    with_clusters(|device| {
        let (values, mut sums) = (device.upload(&values)?, device.zeroed(3 * 64)?);
        let mut launch =
            |grid, failing, far| gather::launch(device, grid, &values, failing, far, &mut sums);
        let grid = Grid::cover(2 * 256 + 1);
        launch(grid, 99, 4)?;
        assert_eq!(fault_of(device, launch(grid, 5, 4)).message(), "this block fails");
        assert!(fault_of(device, launch(grid, 99, 5)).message().contains("has none of rank"));
        assert_error(
            launch(Grid::new(6, 64), 99, 4),
            ErrorKind::InvalidLaunch,
            &["4 blocks along x"],
        );
        assert_error(launch(grid.cooperative(), 99, 4), ErrorKind::InvalidLaunch, &["cooperative"]);
        launch(grid, 99, 4)?;
        assert_eq!(sums.to_vec()?, Vec::from_iter((0..3 * 64).map(sum)));
        Ok(())
    });
}

#[test]
fn a_buffer_has_no_peers() {
    #[kernel(cluster = 2)]
    fn wrong(cells: &[Slot<u32>]) {
        cluster::peer(cells, 1)[0].get();
    }
    with_clusters(|device| {
        let launched = wrong::launch(device, Grid::new(2, 1), &mut device.zeroed(1)?);
        if launched.as_ref().is_err_and(|it| it.fault().is_none()) {
            return launched;
        }
        assert!(fault_of(device, launched).message().contains("own shared memory"));
        Ok(())
    });
}

type Tile = Stage<u32, 8, 96>;

/// The second block of a cluster takes `skipped` fewer steps, starts `lower`, or `fails` in its third.
#[kernel(block = 256, cluster = 2)]
fn sum_rows(from: TensorMap<u32, 8, 96>, odd: (usize, usize, bool), sums: &[Slot<u32>]) {
    let ((stages,), (skipped, lower, fails)) = (
        block::carve_shared::<(Tile,)>([2]),
        if cluster::rank() == 1 { odd } else { (0, 0, false) },
    );
    let steps = from.rows() / 8 - skipped;
    pipeline::run(
        Pipeline::multicast(stages),
        |_, sender| (0..steps).for_each(|step| sender.load(from, (8 * step + lower, 0))),
        |group, receiver| {
            let own = &sums[128 * block::index().x + group.rank()];
            for step in 0..steps {
                assert!(!fails || step < 2, "a peer fails");
                let tile = receiver.wait();
                own.update(|sum| sum + tile[(group.rank() % 8, group.rank() * 5 % 96)].get());
            }
        },
    );
}

#[test]
fn a_multicast_reaches_each_block_and_needs_all_to_agree() {
    let values = Vec::from_iter(0..56 * 96);
    let sum = |i: u32| (0..7).map(|step| (8 * step + i % 8) * 96 + i % 128 * 5 % 96).sum::<u32>();
    with_clusters(|device| {
        let (from, mut sums) = (device.upload(&values)?, device.zeroed(4 * 128)?);
        let grid = Grid::new(4, 256).shared_bytes(block::carved_bytes::<(Tile,)>([2]));
        let launch = |odd, sums: &mut Buffer<u32>| {
            sum_rows::launch(device, grid, from.matrix(56, 96)?, odd, sums)
        };
        launch((0, 0, false), &mut sums)?;
        assert_eq!(sums.to_vec()?, Vec::from_iter((0..4 * 128).map(sum)));
        assert_eq!(fault_of(device, launch((0, 0, true), &mut sums)).message(), "a peer fails");
        assert!(
            fault_of(device, launch((0, 1, false), &mut sums))
                .message()
                .contains("different tiles")
        );
        // Which of the waits gives up first depends on the timing.
        assert!(fault_of(device, launch((3, 0, false), &mut sums)).file().ends_with("clusters.rs"));
        Ok(())
    });
}
