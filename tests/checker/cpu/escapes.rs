//! A panic's `Display` is in no image, so it can keep a kernel's `'static` references.

use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use kernite::prelude::*;
use kernite::{ErrorKind, Globals, Resident, Result, field};
use kernite_tests::{assert_error, output_of};

const LEN: usize = 512;

#[derive(Globals)]
struct Tables {
    inline: [u64; LEN],
    resident: Resident<u64>,
}

#[constant]
static TABLES: Tables = Tables { inline: [0; LEN], resident: Resident::EMPTY };

#[derive(Clone, Copy)]
struct Kept {
    shared: [&'static [AtomicU64]; 2],
    tables: &'static Tables,
}

static KEPT: Mutex<Option<Kept>> = Mutex::new(None);

impl fmt::Display for Kept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        *KEPT.lock().unwrap() = Some(*self);
        f.write_str("kept")
    }
}

#[kernel(block = 1)]
fn escape() {
    let shared = [shared!([AtomicU64; LEN]), block::dynamic_shared::<AtomicU64>()];
    shared.iter().for_each(|cells| cells.iter().for_each(|cell| cell.store(7, Relaxed)));
    panic!("{}", Kept { shared, tables: &TABLES });
}

fn fill_tables(device: &Device, value: u64) -> Result<()> {
    TABLES.set_field(device, field!(Tables, inline), &[value; LEN])?;
    TABLES.bind(device, field!(Tables, resident), &device.filled(LEN, value)?)
}

#[test]
fn what_a_panic_keeps_outlives_the_device() {
    // Alone, as another launch may use the shared memory again.
    output_of(&[("MALLOC_PERTURB_", "85")], || {
        let device = Device::cpu();
        fill_tables(&device, 7).unwrap();
        let outcome = escape::launch(&device, Grid::new(1, 1).shared_bytes(8 * LEN));
        assert_error(outcome, ErrorKind::Fault, &["kept"]);
        fill_tables(&device, 8).unwrap();
        drop(device);

        let Kept { shared, tables } = KEPT.lock().unwrap().unwrap();
        for cells in shared {
            assert_eq!(Vec::from_iter(cells.iter().map(|cell| cell.load(Relaxed))), [7; LEN]);
        }
        assert_eq!((tables.inline, &*tables.resident), ([7; LEN], &[7; LEN][..]));
    });
}

#[test]
fn failed_launches_keep_only_so_much() {
    output_of(&[], || {
        let (device, before) = (Device::cpu(), super::program::resident_bytes());
        for _ in 0..40 {
            let buffer = device.filled(1 << 18, 7_u64).unwrap();
            TABLES.bind(&device, field!(Tables, resident), &buffer).unwrap();
            assert_error(escape::launch(&device, Grid::new(1, 1)), ErrorKind::Fault, &["kept"]);
        }
        assert!(super::program::resident_bytes() < before + (32 << 20));
    });
}
