//! Each mistake is a fault with its line. It hangs no role, and the device goes on working.

use kernite::pipeline::{self, Pipeline, Stage};
use kernite::prelude::*;
use kernite::{ErrorKind, TensorMap};
use kernite_tests::{fault_of, on_every_device};

#[derive(Debug, Clone, Copy, PartialEq, DeviceCopy)]
enum Mistake {
    None,
    /// So many threads of a consumer panic, while a product is in flight.
    InFlight(usize),
    /// They do so in a branch of their own, after it.
    Afterwards(usize),
    InProducer,
    BeforeRoles,
    EarlyReturn,
    TooFewSent,
    TooFewTaken,
    AllHeld,
    Misaligned,
    LoneWarp,
}

type Tile = Stage<i8, 64, 32>;

const STEPS: usize = 6;

#[kernel(block = 384)]
fn multiply(from: TensorMap<i8, 64, 32>, mistake: Mistake, sums: &[Slot<i32>]) {
    let (stages,) = block::carve_shared::<(Tile,)>([2]);
    assert!(mistake != Mistake::BeforeRoles || thread::rank() != 200, "before the roles");
    if mistake == Mistake::EarlyReturn && thread::rank() >= 352 {
        return;
    }
    pipeline::run(
        Pipeline::new(stages),
        |_, sender| {
            for step in 0..if mistake == Mistake::TooFewSent { 2 } else { STEPS } {
                assert!(mistake != Mistake::InProducer || step < 3, "in the producer");
                sender.load(from, (0, usize::from(mistake == Mistake::Misaligned)));
            }
        },
        |group, receiver| {
            let (own, mut total) = (thread::rank() - 128, 0);
            if mistake == Mistake::AllHeld {
                let _held = [receiver.wait(), receiver.wait(), receiver.wait()];
            }
            for step in 0..if mistake == Mistake::TooFewTaken { 1 } else { STEPS } {
                let tile = receiver.wait();
                if mistake == Mistake::LoneWarp && own >= 32 {
                    group.sync();
                    continue;
                }
                let product = group.multiply(&*tile, (*tile).part::<8, 32>(0, 0).transposed());
                assert!(
                    step < 2 || !matches!(mistake, Mistake::InFlight(count) if own < count),
                    "in flight"
                );
                product.wait().for_each(|_, _, sum| total += sum);
                if matches!(mistake, Mistake::Afterwards(count) if own < count) {
                    sums[own].set(total);
                    assert!(step < 2, "afterwards");
                }
            }
            sums[own].set(total);
        },
    );
}

fn launch(device: &Device, mistake: Mistake) -> kernite::Result<Vec<i32>> {
    let (from, mut sums) = (device.filled(64 * 32, 1)?, device.zeroed(256)?);
    let grid = Grid::new(1, 384).shared_bytes(block::carved_bytes::<(Tile,)>([2]));
    multiply::launch(device, grid, from.matrix(64, 32)?, mistake, &mut sums)?;
    sums.to_vec()
}

#[track_caller]
fn assert_faults(mistake: Mistake, phrase: &str) {
    on_every_device(|device| {
        let result = launch(device, mistake).map(drop);
        if mistake == Mistake::EarlyReturn && device.info().is_checker() {
            assert_eq!(result.unwrap_err().kind(), ErrorKind::Hazard);
        } else {
            let fault = fault_of(device, result);
            assert!(fault.message().contains(phrase), "{mistake:?}: {fault}");
            assert!(fault.file().ends_with("misuse.rs"), "{mistake:?}: {fault}");
        }
        assert_eq!(launch(device, Mistake::None)?, [STEPS as i32 * 4 * 32; 256]);
        Ok(())
    });
}

#[test]
fn a_panic_in_a_lane_a_warp_or_a_group_ends_the_other_roles() {
    for count in [1, 32, 45, 128] {
        assert_faults(Mistake::InFlight(count), "in flight");
        assert_faults(Mistake::Afterwards(count), "afterwards");
    }
}

#[test]
fn a_panic_in_the_producer_ends_the_consumers() {
    assert_faults(Mistake::InProducer, "in the producer");
    assert_faults(Mistake::Misaligned, "cannot start at column");
}

#[test]
fn roles_need_the_whole_block() {
    assert_faults(Mistake::BeforeRoles, "before the roles");
    assert_faults(Mistake::EarlyReturn, "some threads of the block have ended");
}

#[test]
fn a_wait_that_cannot_end_is_a_fault() {
    assert_faults(Mistake::TooFewSent, "the producer does not send");
    assert_faults(Mistake::TooFewTaken, "the consumers will not free");
    assert_faults(Mistake::AllHeld, "whose stage it still holds");
}

#[test]
fn a_product_needs_the_whole_group() {
    assert_faults(Mistake::LoneWarp, "make different calls");
}
