//! Two GPUs of one vendor, and copies between them.

use kernite::prelude::*;
use kernite::{ErrorKind, Result};
use kernite_tests::assert_error;

use crate::common::{add, fail, slow_copy};

fn two_gpus() -> Result<[Device; 2]> {
    let list = Device::list()?;
    let pair = list.windows(2).find(|pair| pair[0].kind() == pair[1].kind());
    let pair = pair.expect("this test needs two GPUs of one vendor");
    Ok([Device::open(&pair[0].id())?, Device::open(&pair[1].id())?])
}

#[test]
#[ignore = "needs two GPUs"]
fn a_transfer_comes_between_the_earlier_and_the_later_work_on_both_sides() -> Result<()> {
    let [here, there] = two_gpus()?;
    let (writer, reader) = (here.new_stream()?, there.new_stream()?);
    let (input, mut source) = (here.upload(&[1, 2])?, here.zeroed(2)?);
    let (mut destination, mut before) = (there.upload(&[8, 9])?, there.zeroed(2)?);
    slow_copy(&writer, &input, &mut source)?;
    slow_copy(&reader, &destination, &mut before)?;
    destination.transfer_from(&source)?;
    writer.fill(&mut source, 5)?;
    assert_eq!(source.to_vec()?, [5, 5]);
    assert_eq!([before.to_vec()?, destination.to_vec()?], [[8, 9], [1, 2]]);
    Ok(())
}

#[test]
#[ignore = "needs two GPUs"]
fn every_kind_of_memory_moves_and_can_then_be_dropped() -> Result<()> {
    let [here, there] = two_gpus()?;
    let (stream, values) = (here.new_stream()?, here.upload(&[3_u32, 4])?);
    let mut pinned = here.pinned(2)?;
    stream.copy(&values, &mut pinned)?;
    let moved = [
        pinned.to_device(&there)?,
        stream.copy_of(&values)?.to_device(&there)?,
        values.to_device(&there)?,
    ];
    drop((stream, values, pinned, here));
    assert_eq!(moved.map(|it| it.to_vec().unwrap()), [[3, 4]; 3]);
    Ok(())
}

#[test]
#[ignore = "needs two GPUs"]
fn random_work_on_both_gives_what_one_stream_would() -> Result<()> {
    let [a, b] = two_gpus()?;
    let streams = [[a.default_stream(), a.new_stream()?], [b.default_stream(), b.new_stream()?]];
    let (mut random, mut model) = (fastrand::Rng::with_seed(1), [[0; 16]; 2]);
    let mut values = [a.zeroed(16)?, b.zeroed(16)?];
    for step in 0..200 {
        let (own, len) = (random.usize(..2), random.usize(1..8));
        let [to, from] =
            [(); 2].map(|()| random.usize(..=16 - len)).map(|start| start..start + len);
        let [ours, theirs] = values.get_disjoint_mut([own, 1 - own]).unwrap();
        let mut part = ours.view_mut(to.clone())?;
        if random.u8(..3) == 0 {
            part.transfer_from(&theirs.view(from.clone())?)?;
            let theirs = model[1 - own];
            model[own][to].copy_from_slice(&theirs[from]);
        } else {
            add::launch(&streams[own][random.usize(..2)], Grid::new(1, 8), step, &mut part)?;
            model[own][to].iter_mut().for_each(|value| *value += step);
        }
    }
    assert_eq!(values.map(|it| it.to_vec().unwrap()), model);
    Ok(())
}

#[test]
#[ignore = "needs two GPUs"]
fn threads_copy_both_ways_at_once() -> Result<()> {
    let [a, b] = two_gpus()?;
    let bounce = |home: &Device, away: &Device| -> Result<Vec<u32>> {
        let (mut values, mut visitor) = (home.zeroed(3)?, away.zeroed(3)?);
        for _ in 0..100 {
            visitor.transfer_from(&values)?;
            add::launch(away, Grid::cover(3), 1, &mut visitor)?;
            values.transfer_from(&visitor)?;
        }
        values.to_vec()
    };
    std::thread::scope(|scope| {
        let other = scope.spawn(|| bounce(&b, &a));
        assert_eq!([bounce(&a, &b)?, other.join().unwrap()?], [[100; 3]; 2]);
        Ok(())
    })
}

#[test]
#[ignore = "needs two GPUs"]
fn each_keeps_its_own_constants_buffers_and_faults() -> Result<()> {
    #[constant]
    static STEP: u32 = 0;

    #[kernel]
    fn step(values: Disjoint<u32>) {
        values.into_iter().for_each(|(_, value)| *value += *STEP);
    }

    let [a, b] = two_gpus()?;
    let (mut ours, mut theirs) = (a.zeroed(1)?, b.zeroed(1)?);
    STEP.set(&a, &1)?;
    STEP.set(&b, &10)?;
    for _ in 0..3 {
        step::launch(&a, Grid::cover(1), &mut ours)?;
        step::launch(&b, Grid::cover(1), &mut theirs)?;
    }
    assert_eq!([ours.to_vec()?, theirs.to_vec()?], [[3], [30]]);
    assert_error(step::launch(&a, Grid::cover(1), &mut theirs), ErrorKind::WrongDevice, &[]);

    fail::launch(&a, Grid::cover(1), &mut ours)?;
    b.wait()?;
    assert_error(theirs.transfer_from(&ours), ErrorKind::Fault, &["planted"]);
    assert_eq!(theirs.to_vec()?, [30]);
    Ok(())
}

#[test]
#[ignore = "needs two GPUs"]
fn a_stream_waits_for_an_event_of_the_other() -> Result<()> {
    let [a, b] = two_gpus()?;
    let (input, mut output) = (a.upload(&[4])?, a.zeroed(1)?);
    slow_copy(&a, &input, &mut output)?;
    let (copied, stream) = (a.default_stream().record()?, b.new_stream()?);
    stream.wait_for(&copied)?;
    stream.wait()?;
    assert!(copied.is_done()?);
    Ok(())
}
