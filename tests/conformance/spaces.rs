//! References keep their values when they pass between constant, shared, local and global memory.

use core::ptr;

use kernite::prelude::*;
use kernite_tests::on_every_device;

const VALUES: [u32; 8] = [3, 1, 4, 1, 5, 9, 2, 6];
const OTHERS: [u32; 3] = [7, 10, 8];

#[constant]
static TABLE: [u32; 8] = VALUES;

/// A reference, or a number in the same word.
enum Entry<'a, T> {
    Found(&'a T),
    Code(usize),
}

/// What some searches give that start in `first` and go on in `second`.
fn search<T>(first: &[T], second: &[T], floor: u32, read: impl Fn(&T) -> u32) -> [usize; 8] {
    let above = |cell: &&T| read(cell) > floor;
    let number = |found: Option<&T>| found.map_or(999, |cell| read(cell) as usize);

    let last = second.iter().filter(above).fold(first.iter().find(above), |_, next| Some(next));

    let mut found = [None; 4];
    for (n, cell) in first.iter().enumerate().filter(|(_, cell)| above(cell)) {
        found[n % 4] = Some(cell);
    }

    let mut entry = first.iter().find(above).map_or(Entry::Code(5 << 32), Entry::Found);
    for cell in second.iter().filter(above) {
        entry = Entry::Found(cell);
    }
    let entry = match entry {
        Entry::Found(cell) => read(cell) as usize,
        Entry::Code(code) => code,
    };

    let mut rest = if floor.is_multiple_of(2) { first } else { &[] };
    for _ in second.iter().filter(above) {
        rest = second;
    }
    let dangling = if rest.is_empty() && floor % 2 == 1 { rest.as_ptr().addr() } else { 0 };

    let start = first.as_ptr();
    let far = start.wrapping_byte_add((floor as usize) << 32);
    [
        number(last),
        number(found[floor as usize % 4].or(second.iter().find(above))),
        entry,
        rest.iter().map(&read).sum::<u32>() as usize,
        dangling,
        far.addr().wrapping_sub(start.addr()),
        ptr::eq(far, start).into(),
        (start.wrapping_sub(1 + floor as usize * 4096) < start).into(),
    ]
}

#[kernel(block = 12)]
fn search_each(len: usize, others: &[u32], cells: &[Slot<u32>], out: Disjoint<[[usize; 8]; 3]>) {
    let tile = shared!([Slot<u32>; 8]);
    if let Some(cell) = tile.get(thread::index().x) {
        cell.set(TABLE[thread::index().x]);
    }
    block::sync();
    let local = *TABLE;
    for (floor, out) in out {
        *out = [
            search(&TABLE[..len], others, floor as u32, |&value| value),
            search(&local[..len], others, floor as u32, |&value| value),
            search(&tile[..len], cells, floor as u32, |cell| cell.get()),
        ];
    }
}

#[kernel]
fn search_argument(values: [u32; 8], len: usize, others: &[u32], out: Disjoint<[usize; 8]>) {
    for (floor, out) in out {
        *out = search(&values[..len], others, floor as u32, |&value| value);
    }
}

#[test]
fn none_and_dangling_addresses_survive_each_kind_of_memory() {
    on_every_device(|device| {
        let (others, mut cells) = (device.upload(&OTHERS)?, device.upload(&OTHERS)?);
        let (mut each, mut argument) = (device.zeroed(12)?, device.zeroed(12)?);
        for len in [0, 3, 8] {
            let on_host = |floor| search(&VALUES[..len], &OTHERS, floor, |&value| value);
            let expected = Vec::from_iter((0..12).map(on_host));
            search_each::launch(device, Grid::new(1, 12), len, &others, &mut cells, &mut each)?;
            assert_eq!(each.to_vec()?, Vec::from_iter(expected.iter().map(|&it| [it; 3])));
            search_argument::launch(device, Grid::new(1, 12), VALUES, len, &others, &mut argument)?;
            assert_eq!(argument.to_vec()?, expected);
        }
        Ok(())
    });
}
