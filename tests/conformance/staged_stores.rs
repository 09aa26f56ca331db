//! Structs that a warp writes together, also where only some of its lanes do.

use std::array;
use std::fmt::Debug;

use kernite::prelude::*;
use kernite_tests::on_every_device;

#[kernel(block = 96)]
fn fill<T: DeviceCopy, F: Fn(u32) -> T>(make: F, seeds: &[u32], elements: Disjoint<T>) {
    for (i, element) in elements {
        *element = make(seeds[i]);
    }
}

/// The last warp has lanes with no element, and with one block each lane has several.
fn fills<T: DeviceCopy + Debug + PartialEq>(
    make: impl Fn(u32) -> T + Copy + Send + Sync + 'static,
) {
    let seeds = Vec::from_iter((0..235).map(|it| it * 77 + 1));
    on_every_device(|device| {
        for grid in [Grid::cover(seeds.len()), Grid::new(1, 96)] {
            let mut elements = device.upload(&vec![make(0); seeds.len()])?;
            fill::launch(device, grid, make, &device.upload(&seeds)?, &mut elements)?;
            assert_eq!(elements.to_vec()?, Vec::from_iter(seeds.iter().map(|&it| make(it))));
        }
        Ok(())
    });
}

#[test]
fn structs_of_each_alignment_and_an_odd_or_even_size() {
    fills(|seed| array::from_fn::<_, 7, _>(|i| seed ^ i as u32));
    fills(|seed| array::from_fn::<_, 9, _>(|i| f64::from(seed) + i as f64));
    fills(|seed| array::from_fn::<_, 48, _>(|i| seed * (i as u32 + 3)));
    fills(|seed| {
        (array::from_fn::<_, 8, _>(|i| u64::from(seed) << i), seed as u16, !seed as u16, seed)
    });
}

type Row = [u32; 32];

fn row(seed: u32) -> Row {
    array::from_fn(|i| seed * 100 + i as u32)
}

/// Each thread writes two rows far apart, the second only if its place is odd, and then reads the first.
#[kernel(block = (8, 5))]
fn scatter(places: &[u32], rows: &[Slot<Row>], echoes: &[Slot<u32>]) {
    let (own, half) = (thread::global_index(), rows.len() / 2);
    let place = places[own] as usize;
    rows[place].set(row(own as u32));
    if place % 2 == 1 {
        rows[half + place].set(row(place as u32));
    }
    echoes[own].set(rows[places[own + half] as usize].get()[own % 32]);
}

#[test]
fn a_thread_reads_what_its_neighbours_stored_for_it() {
    let places = Vec::from_iter((0..160).map(|it| it * 37 % 80));
    on_every_device(|device| {
        let (mut rows, mut echoes) = (device.zeroed::<Row>(160)?, device.zeroed(80)?);
        scatter::launch(
            device,
            Grid::new(2, (8, 5)),
            &device.upload(&places)?,
            &mut rows,
            &mut echoes,
        )?;
        let (rows, echoes) = (rows.to_vec()?, echoes.to_vec()?);
        for (own, &place) in (0..80).zip(&places) {
            assert_eq!(
                (rows[place as usize], echoes[own as usize]),
                (row(own), own * 100 + own % 32)
            );
            assert_eq!(
                rows[80 + place as usize],
                if place % 2 == 1 { row(place) } else { [0; 32] }
            );
        }
        Ok(())
    });
}
