//! Streams keep only the order that they are given.

use parking_lot::Mutex;

use super::{buffer, driver, kernel, words};
use crate::driver::memory::Transfer;
use crate::driver::scheduler::{Operation, finish};

/// What a copy in one stream sees of an earlier kernel in another.
fn seen(seed: u64, waits: bool) -> u64 {
    let driver = Mutex::new(driver(&["sm_90"], seed));
    let driver = &mut driver.lock();
    let ([first, second], [from, to]) =
        ([0; 2].map(|it| driver.create_stream(it)), [0; 2].map(|it| buffer(driver, it)));
    kernel(1, "st.u64 [%out], 1;").enqueue(driver, first, from).unwrap();
    assert_eq!(words(driver, from)[0], 0, "nothing runs until the host waits");
    if waits {
        let (_, written) = driver.milestone(first).unwrap();
        driver.enqueue(second, Operation::Await(written)).unwrap();
    }
    driver.enqueue(second, Operation::Transfer(Transfer::Copy { to, from, len: 8 })).unwrap();
    finish(driver, first).and(finish(driver, second)).unwrap();
    words(driver, to)[0]
}

#[test]
fn later_work_mostly_overtakes_unless_it_waits() {
    let ordered = |waits| (0..40).map(|seed| seen(seed, waits)).sum::<u64>();
    assert_eq!(ordered(true), 40);
    assert!((1..20).contains(&ordered(false)));
}

#[test]
fn memory_must_be_live_and_on_the_device_when_the_work_runs() {
    for (device, phrase) in [(0, "use after free"), (1, "on another device")] {
        let driver = Mutex::new(driver(&["sm_90", "sm_75"], 0));
        let driver = &mut driver.lock();
        let (stream, buffer) = (driver.create_stream(0), buffer(driver, device));
        kernel(1, "st.u64 [%out], 1;").enqueue(driver, stream, buffer).unwrap();
        if device == 0 {
            driver.memory.free(buffer).unwrap();
        }
        for _ in 0..2 {
            assert!(finish(driver, stream).unwrap_err().message.contains(phrase));
        }
    }
}
