//! The local date and time of each timestamp, from its zone's table of changes of the clocks.

use crate::prelude::*;

const DAY: i64 = 86_400;
/// The days in four centuries.
const CYCLE: i32 = 146_097;
/// From the first of March of the year zero to 1970.
const DAYS_TO_EPOCH: i32 = 719_468;

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[repr(C)]
struct Civil {
    year: i16,
    month: u8,
    day: u8,
    /// Monday is zero.
    weekday: u8,
    hour: u8,
    minute: u8,
    second: u8,
}

impl Value for Civil {}

/// Years that start in March have their leap day last.
fn date(days: i32) -> (i16, u8, u8) {
    let quarters = 4 * (days + DAYS_TO_EPOCH) + 3;
    let (century, in_century) = (quarters.div_euclid(CYCLE), quarters.rem_euclid(CYCLE) | 3);
    let (year, in_year) = (100 * century + in_century / 1461, in_century % 1461 / 4);
    let (month, day) = ((5 * in_year + 2) / 153, (5 * in_year + 2) % 153 / 5);
    let (year, month) = if month < 10 { (year, month + 3) } else { (year + 1, month - 9) };
    (year as i16, month as u8, day as u8 + 1)
}

fn civil(local: i64, date: impl Fn(i32) -> (i16, u8, u8)) -> Civil {
    let (days, seconds) = (local.div_euclid(DAY) as i32, local.rem_euclid(DAY) as u32);
    let (year, month, day) = date(days);
    let [hour, minute, second] =
        [seconds / 3600, seconds / 60 % 60, seconds % 60].map(|it| it as u8);
    Civil { year, month, day, weekday: (days + 3).rem_euclid(7) as u8, hour, minute, second }
}

#[derive(KernelArgs)]
struct Zones<'a> {
    starts: &'a [u32],
    /// When each offset takes effect. A zone's first also holds for all earlier times.
    changes: &'a [i64],
    offsets: &'a [i32],
}

impl Zones<'_> {
    fn local(&self, zone: usize, instant: i64) -> i64 {
        let own = self.starts[zone] as usize..self.starts[zone + 1] as usize;
        let passed = self.changes[own.clone()].partition_point(|&change| change <= instant);
        instant + i64::from(self.offsets[own][passed.saturating_sub(1)])
    }
}

#[kernel(block = 256)]
fn time_zones(zones: Zones, instants: &[i64], places: &[u16], times: Disjoint<Civil>) {
    for (i, time) in times {
        *time = civil(zones.local(places[i].into(), instants[i]), date);
    }
}

fn date_by_counting(days: i32) -> (i16, u8, u8) {
    // 1800 starts that many days before 1970.
    let (mut year, mut month, mut left) = (1800, 1, days + 62_091);
    loop {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let len = match month {
            2 => 28 + i32::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if left < len {
            return (year, month, left as u8 + 1);
        }
        (year, month, left) = (year + i16::from(month == 12), month % 12 + 1, left - len);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, span) = (trial.size(1 << 24), 80 * 365 * DAY);
    let tables = trial.draw(400, |rng, _| {
        let len = if rng.bool() { rng.usize(1..8) } else { rng.usize(60..240) };
        let mut changes: Vec<_> = (0..len).map(|_| rng.i64(-span..span)).collect();
        changes.sort_unstable();
        changes
    });
    let (changes, starts) = trial.upload_lists(&tables)?;
    let offsets = trial.random(changes.len(), |rng| 900 * rng.i32(-48..=56))?;
    let instants = trial.random(n, |rng| rng.i64(-span..2 * span))?;
    let places = trial.random(n, |rng| rng.u16(..tables.len() as u16))?;
    let zones = Zones { starts: &starts, changes: &changes, offsets: &offsets };
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, Civil::default()),
        ours: &|device, grid, to| {
            let zones = ZonesArgs {
                starts: &starts.buffer,
                changes: &changes.buffer,
                offsets: &offsets.buffer,
            };
            time_zones::launch(device, grid, zones, &instants.buffer, &places.buffer, to)
        },
        twin: &[&starts, &changes, &offsets, &instants, &places, &n],
        expected: &|i| civil(zones.local(places[i].into(), instants[i]), date_by_counting),
        agreement: EXACT,
    })
}
