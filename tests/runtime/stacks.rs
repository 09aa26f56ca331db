//! The stack that kernels take, which NVIDIA's driver reserves for every thread that the GPU can hold.

use std::hint::black_box;

use kernite::Result;
use kernite::cudarc_0_19::cudarc::driver::sys::CUlimit::CU_LIMIT_STACK_SIZE;
use kernite::prelude::*;
use kernite_tests::{embedded_ptx, on_every_device, output_of};

fn descend(depth: u32) -> u32 {
    if depth == 0 { 1 } else { descend(depth - 1).rotate_left(depth) ^ depth }
}

#[inline(never)]
fn shuffled(seed: u32) -> u32 {
    const N: usize = 17_500;
    let mut table = [0_u32; N];
    (0..64).for_each(|i| table[(seed as usize * 977 + i * 131) % N] += i as u32);
    black_box(&table)[(seed as usize * 977 + 131) % N] + descend(seed)
}

#[kernel]
fn large_frame(seed: u32, out: Disjoint<u32>) {
    out.into_iter().for_each(|(_, out)| *out = shuffled(seed));
}

#[kernel]
fn recursive(depth: u32, out: Disjoint<u32>) {
    out.into_iter().for_each(|(_, out)| *out = descend(depth));
}

#[kernel]
fn sort(rows: DisjointRows<[u32; 2]>) {
    rows.rows().for_each(|(_, row)| row.sort_unstable());
}

fn pairs(len: u32) -> Vec<[u32; 2]> {
    (0..len).map(|i| [i.wrapping_mul(0x9e37_79b1) >> 20, i]).collect()
}

#[test]
fn a_callers_arrays_do_not_count_as_recursion() {
    on_every_device(|device| {
        let mut out = device.zeroed(1)?;
        large_frame::launch(device, Grid::new(1, 1), 20, &mut out)?;
        assert_eq!(out.to_vec()?, [1 + descend(20)]);
        Ok(())
    });
}

#[test]
fn a_long_sort_needs_no_stack_option() {
    on_every_device(|device| {
        let mut expected = pairs(20_000);
        let mut row = device.upload(&expected)?;
        sort::launch(device, Grid::new(1, 1), row.rows_mut(20_000)?)?;
        expected.sort_unstable();
        assert!(row.to_vec()? == expected);
        Ok(())
    });
}

#[test]
fn a_sort_does_not_recurse_even_if_its_key_sorts() {
    #[kernel]
    fn by_median(rows: DisjointRows<[u8; 33]>) {
        rows.rows().for_each(|(_, row)| row.sort_unstable_by_key(median));
    }
    fn median(&(mut bytes): &[u8; 33]) -> u8 {
        bytes.sort_unstable();
        bytes[16]
    }

    assert!(embedded_ptx("by_median").iter().all(|ptx| !ptx.contains("stacksave")));
    assert!(embedded_ptx("stacks::recursive").iter().all(|ptx| ptx.contains("stacksave")));
    on_every_device(|device| {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut expected = Vec::from_iter((0..80).map(|_| [(); 33].map(|()| rng.u8(..))));
        let mut row = device.upload(&expected)?;
        by_median::launch(device, Grid::new(1, 1), row.rows_mut(80)?)?;
        expected.sort_unstable_by_key(median);
        assert_eq!(row.to_vec()?, expected);
        Ok(())
    });
}

/// In a process of its own, as all tests share the limit.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_limit_is_raised_only_as_far_and_as_long_as_needed() {
    fn check() -> Result<()> {
        let (first, second) = (Device::cuda(0)?, Device::cuda(0)?);
        let context = first.default_stream().to_cudarc()?.context().clone();
        let limit = || context.get_limit(CU_LIMIT_STACK_SIZE).unwrap();
        let (usual, one) = (limit(), Grid::new(1, 1));
        let (mut a, mut b, mut row) =
            (first.zeroed(1)?, second.zeroed(1)?, first.upload(&pairs(4))?);

        sort::launch(&first, one, row.rows_mut(4)?)?;
        // An H100 holds 270,336 threads, so this is under 1 GB.
        assert!(limit() < 3600, "{}", limit());
        first.wait()?;
        assert_eq!(limit(), usual);

        large_frame::launch(&second, one, 3, &mut b)?;
        let graph = first.capture(|graph| recursive::launch(graph, one, 60, &mut a))?;
        graph.launch(&first)?;
        assert!((70_000..90_000).contains(&limit()), "{}", limit());
        second.wait()?;
        assert!((8192..16 << 10).contains(&limit()), "{}", limit());
        assert_eq!(a.to_vec()?, [descend(60)]);
        first.free_bytes()?;
        assert_eq!(limit(), usual);

        // Another library's limit stands.
        context.set_limit(CU_LIMIT_STACK_SIZE, 2048).unwrap();
        a.zero()?;
        graph.launch(&first)?;
        assert_eq!(a.to_vec()?, [descend(60)]);
        drop((graph, a, row, first));
        assert_eq!(limit(), 2048);
        Ok(())
    }
    output_of(&[], || check().unwrap());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_graph_outlasts_the_limit_that_it_was_first_launched_under() {
    #[kernel]
    fn small_frame(out: Disjoint<u32>) {
        for (i, out) in out {
            let table: [u32; 64] = std::array::from_fn(|k| (i + k) as u32);
            *out = black_box(&table)[i % 64];
        }
    }
    fn check() -> Result<()> {
        let device = Device::cuda(0)?;
        let len = if kernite_tests::is_fast(&device) { 1 << 20 } else { 256 };
        let (mut one, mut all) = (device.zeroed(1)?, device.zeroed(len)?);
        let graph =
            device.capture(|graph| small_frame::launch(graph, Grid::cover(len), &mut all))?;
        for is_raised in [true, false, true] {
            if is_raised {
                large_frame::launch(&device, Grid::new(1, 1), 3, &mut one)?;
            }
            all.zero()?;
            graph.launch(&device)?;
            assert!(all.to_vec()?.into_iter().eq((0..len as u32).map(|i| i + i % 64)));
            device.free_bytes()?;
        }
        Ok(())
    }
    output_of(&[], || check().unwrap());
}
