//! Recording launches and replaying them.

use kernite::ErrorKind;
use kernite::cudarc_0_19::cudarc::driver::sys::CUlimit::CU_LIMIT_STACK_SIZE;
use kernite::prelude::*;
use kernite_tests::{assert_error, on_every_device, output_of};

use crate::common::{add, copy, fail, slow_copy};

#[test]
fn a_graph_runs_only_when_replayed_on_any_stream() {
    on_every_device(|device| {
        let (mut counter, mut output) = (device.zeroed(2)?, device.zeroed(2)?);
        let graph = device.capture(|graph| {
            add::launch(graph, Grid::cover(2), 1, &mut counter)?;
            add::launch(graph, Grid::cover(0), 100, &mut counter)?;
            slow_copy(graph, &counter, &mut output)
        })?;
        assert_eq!((graph.len(), counter.to_vec()?), (2, vec![0, 0]));
        let stream = device.new_stream()?;
        graph.launch(device)?;
        graph.launch(&stream)?;
        graph.launch(device)?;
        counter.write(&[10, 20])?;
        assert_eq!(output.to_vec()?, [3, 3]);
        graph.launch(&stream)?;
        assert_eq!(output.to_vec()?, [11, 21]);
        Ok(())
    });
}

#[test]
fn a_graph_keeps_its_buffers_and_its_closures() {
    #[kernel]
    fn map(f: impl Fn(u32) -> u32, from: &[u32], to: Disjoint<u32>) {
        to.into_iter().for_each(|(i, to)| *to = f(from[i]));
    }

    on_every_device(|device| {
        let (factor, mut output) = (std::hint::black_box(3), device.zeroed(2)?);
        let graph = device.capture(|graph| {
            map::launch(
                graph,
                Grid::cover(2),
                move |x| x * factor,
                &device.upload(&[1, 2])?,
                &mut output,
            )
        })?;
        let _successor = device.upload(&[8, 9])?;
        graph.launch(device)?;
        drop(graph);
        assert_eq!(output.to_vec()?, [3, 6]);
        Ok(())
    });
}

#[test]
fn a_replay_sees_the_constants_of_its_own_time() {
    #[constant]
    static STEP: u32 = 1;

    #[kernel]
    fn advance(values: Disjoint<u32>) {
        add(*STEP, values);
    }

    on_every_device(|device| {
        let mut total = device.zeroed(1)?;
        let graph = device.capture(|graph| advance::launch(graph, Grid::cover(1), &mut total))?;
        graph.launch(device)?;
        STEP.set(device, &20)?;
        graph.launch(&device.new_stream()?)?;
        assert_eq!(total.to_vec()?, [21]);
        Ok(())
    });
}

#[test]
fn graphs_nest_and_may_be_empty() {
    on_every_device(|device| {
        let (empty, mut total) = (device.capture(|_| Ok(()))?, device.zeroed(1)?);
        empty.launch(device)?;
        let once = device.capture(|graph| add::launch(graph, Grid::cover(1), 1, &mut total))?;
        let thrice = device.capture(|graph| {
            [&once, &empty, &once, &once].iter().try_for_each(|it| it.launch(graph))
        })?;
        drop(once);
        thrice.launch(device)?;
        assert_eq!(total.to_vec()?, [3]);
        Ok(())
    });
}

#[test]
fn a_fault_in_a_replay_is_reported_each_time_and_the_rest_runs() {
    on_every_device(|device| {
        let (stream, mut bad, mut total) =
            (device.new_stream()?, device.zeroed(1)?, device.zeroed(1)?);
        let graph = device.capture(|graph| {
            fail::launch(graph, Grid::cover(1), &mut bad)?;
            add::launch(graph, Grid::cover(1), 1, &mut total)
        })?;
        for _ in 0..2 {
            assert_error(
                graph.launch(&stream).and_then(|()| stream.wait()),
                ErrorKind::Fault,
                &["fail"],
            );
        }
        assert_eq!(total.to_vec()?, [2]);
        Ok(())
    });
}

#[test]
fn mistakes_are_refused_when_they_are_recorded() {
    on_every_device(|device| {
        let (host, mut values) = (device.pinned(1)?, device.zeroed(1)?);
        let too_large =
            device.capture(|graph| add::launch(graph, Grid::new(1, 2000), 1, &mut values));
        assert_error(too_large, ErrorKind::InvalidLaunch, &["2000"]);
        let pinned =
            device.capture(|graph| copy::launch(graph, Grid::cover(1), &host, &mut values));
        assert_error(pinned, ErrorKind::InvalidArguments, &["pinned"]);
        assert_error(
            device.capture(|_| Ok(()))?.launch(&Device::cpu()),
            ErrorKind::WrongDevice,
            &[],
        );
        Ok(())
    });
}

/// In a process of its own, as all tests share the limit.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_first_replay_is_one_use_of_its_stack() {
    #[kernel]
    fn deep(depth: u32, out: Disjoint<u32>) {
        out.into_iter().for_each(|(_, out)| *out = descend(depth));
    }
    fn descend(depth: u32) -> u32 {
        if depth == 0 { 1 } else { descend(depth - 1).rotate_left(depth) ^ depth }
    }
    fn check() -> kernite::Result<()> {
        let device = Device::cuda(0)?;
        let context = device.default_stream().to_cudarc()?.context().clone();
        let limit = || context.get_limit(CU_LIMIT_STACK_SIZE).unwrap();
        let (usual, mut out) = (limit(), device.zeroed(1)?);
        let graph = device.capture(|graph| deep::launch(graph, Grid::new(1, 1), 9, &mut out))?;
        graph.launch(&device)?;
        assert!(limit() > usual);
        device.wait()?;
        assert_eq!(limit(), usual);
        Ok(())
    }
    output_of(&[], || check().unwrap());
}
