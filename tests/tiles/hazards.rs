//! The checker finds each wait that is left out.

use kernite::pipeline::{self, Pipeline, Stage};
use kernite::prelude::*;
use kernite::{ErrorKind, SharedTile, cluster, warpgroup};
use kernite_tests::{assert_error, fault_of};

#[test]
fn a_product_needs_its_waits() {
    #[kernel(block = 128)]
    fn square(missing: u32) {
        let tile = shared!(SharedTile<u8, 64, 32>);
        warpgroup::each(|group| {
            let write = |value| {
                (0..16).for_each(|n| tile[(group.rank() / 2, group.rank() % 2 * 16 + n)].set(value))
            };
            let sync = |number| {
                if number != missing {
                    group.sync()
                }
            };
            write(1);
            sync(1);
            let mut product = Some(group.multiply(tile, tile.part::<8, 32>(0, 0).transposed()));
            drop(product.take_if(|_| missing != 2));
            sync(3);
            write(2);
            group.sync();
        });
    }
    let device = Device::checker();
    let launch = |missing| square::launch(&device, Grid::new(1, 128), missing);
    launch(0).unwrap();
    assert_error(launch(1), ErrorKind::Hazard, &["data race", "hazards.rs"]);
    assert!(fault_of(&device, launch(2)).message().contains("while a product was reading it"));
    assert_error(launch(3), ErrorKind::Hazard, &["data race", "hazards.rs"]);
}

#[test]
fn a_peer_needs_the_clusters_barrier_which_orders_no_other_cluster() {
    #[kernel(block = 2, cluster = 2)]
    fn swap(missing: u32, values: &[Slot<u32>]) {
        let own = shared!([Slot<u32>; 2]);
        let sync = |number| if number == missing { block::sync() } else { cluster::sync() };
        let place = thread::global_index() % values.len();
        own[thread::rank()].set(values[place].get());
        sync(1);
        values[place ^ 2].set(cluster::peer(own, cluster::rank() ^ 1)[thread::rank()].get());
        sync(2);
        own[thread::rank()].set(0);
    }
    let device = Device::checker();
    let launch =
        |missing, len| swap::launch(&device, Grid::new(4, 2), missing, &mut device.zeroed(len)?);
    launch(0, 8).unwrap();
    assert_error(launch(1, 8), ErrorKind::Hazard, &["shared memory"]);
    assert_error(launch(2, 8), ErrorKind::Hazard, &["data race", "shared memory"]);
    assert_error(launch(0, 4), ErrorKind::Hazard, &["data race", "a buffer", "block (2, 0, 0)"]);
}

#[test]
fn roles_that_wait_for_each_other_are_a_deadlock() {
    type Stages = (Stage<u8, 8, 32>, Stage<u8, 8, 32>);

    #[kernel(block = 256)]
    fn crossed() {
        let (first, second) = block::carve_shared::<Stages>([1, 1]);
        pipeline::run(
            (Pipeline::new(first), Pipeline::new(second)),
            |_, (first, second)| {
                (0..2).for_each(|_| first.fill(|_| ()));
                second.fill(|_| ());
            },
            |_, (first, second)| drop((second.wait(), first.wait())),
        );
    }
    let grid = Grid::new(1, 256).shared_bytes(block::carved_bytes::<Stages>([1, 1]));
    assert_error(crossed::launch(&Device::checker(), grid), ErrorKind::Hazard, &["for ever"]);
}
