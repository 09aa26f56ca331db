//! Choosing among a launch's candidates. Each test has a process and a cache folder of its own.

use std::fs;

use kernite::prelude::*;
use kernite::{Edge, ErrorKind, Globals, Queue, Resident, Result, Sampler, Sampling, field, tune};
use kernite_tests::{assert_error, on_every_device, output_of};

use crate::common::{add, dawdle, fail, rounds};

#[derive(Globals)]
struct Tally {
    launches: Resident<AtomicU32>,
}

#[constant]
static TALLY: Tally = Tally { launches: Resident::EMPTY };

#[kernel]
fn step(rounds: u32, values: Disjoint<u32>) {
    for (i, value) in values {
        *value = *value * 3 + 1 + dawdle(rounds);
        if i == 0 {
            TALLY.launches[0].fetch_add(1, Ordering::Relaxed);
        }
    }
}

#[kernel]
fn announce(candidate: u32) {
    kernite::println!("ran {candidate}");
}

/// What `body` prints with an empty cache, and with `KERNITE_TUNE` as given.
fn isolated(setting: &str, body: impl FnOnce()) -> String {
    let folder = tempfile::tempdir().unwrap();
    output_of(
        &[("KERNITE_CACHE_DIR", folder.path().to_str().unwrap()), ("KERNITE_TUNE", setting)],
        body,
    )
}

fn on_timed_devices(test: impl Fn(&Device) -> Result<()>) {
    on_every_device(|device| if device.info().is_checker() { Ok(()) } else { test(device) });
}

#[test]
fn the_candidate_with_no_work_wins_and_runs_once() {
    isolated("1", || {
        on_timed_devices(|device| {
            let (mut values, mut launches) = (device.upload(&[1, 2])?, device.zeroed(1)?);
            TALLY.bind(device, field!(Tally, launches), &mut launches)?;
            let (stream, many) = (device.new_stream()?, rounds(device));
            let candidates = [(many, 2), (0, 4096), (0, 2), (many, 1)];
            for _ in 0..2 {
                let best = tune(&stream, (), &candidates, |queue, (rounds, threads)| {
                    add::launch(queue, Grid::cover(2), 1, &mut values)?;
                    step::launch(queue, Grid::cover_with(2, threads), rounds, &mut values)
                })?;
                assert_eq!(best, (0, 2));
            }
            assert_eq!((values.to_vec()?, launches.to_vec()?), (vec![25, 34], vec![2]));
            Ok(())
        })
    });
}

#[test]
fn a_choice_is_stored_and_a_damaged_one_is_made_again() {
    let printed = isolated("", || {
        let device = Device::cpu();
        let launch = |queue: &&dyn Queue, it| announce::launch(queue, Grid::new(1, 1), it);
        let end = |_| device.wait().map(|()| println!("--")).unwrap();
        end(tune(&device, "a", &[1, 2], launch).unwrap());
        end(tune(&device, "a", &[1, 2], launch).unwrap());
        let folder = std::env::var("KERNITE_CACHE_DIR").unwrap() + "/tuning";
        for file in fs::read_dir(folder).unwrap() {
            fs::write(file.unwrap().path(), "damaged, and long enough").unwrap();
        }
        end(tune(&device, "a", &[1, 2], launch).unwrap());
        end(tune(&device, "b", &[1, 2], launch).unwrap());
    });
    let runs = Vec::from_iter(printed.split("--").map(|it| it.matches("ran").count()));
    assert_eq!(runs, [13, 1, 13, 13, 0]);
}

#[test]
fn when_it_is_turned_off_the_first_that_fits_runs() {
    let printed = isolated(" Off", || {
        let device = Device::cpu();
        let launch =
            |queue: &&dyn Queue, it| announce::launch(queue, Grid::new(1, it as usize), it);
        assert_eq!(tune(&device, (), &[4096, 2, 1], launch).unwrap(), 2);
        device.wait().unwrap();
    });
    assert_eq!(printed, "ran 2\nran 2\n");
}

#[test]
fn a_setting_that_is_neither_on_nor_off_is_refused() {
    isolated("never", || {
        let launch = |queue: &&dyn Queue, it| announce::launch(queue, Grid::new(1, 1), it);
        let error = tune(&Device::cpu(), (), &[1, 2], launch).unwrap_err();
        assert_eq!(error.to_string(), r#"KERNITE_TUNE is "never"; set it to 1 or 0"#);
    });
}

#[test]
fn a_fault_or_a_refusal_of_all_is_returned_and_leaves_the_buffers() {
    isolated("1", || {
        on_timed_devices(|device| {
            let mut values = device.upload(&[1, 2])?;
            let mut run = |candidates: &[usize]| {
                tune(device, (), candidates, |queue, threads| {
                    add::launch(queue, Grid::new(1, threads), 1, &mut values)?;
                    fail::launch(queue, Grid::new(1, threads), &mut values)
                })
            };
            assert!(run(&[2, 1]).unwrap_err().fault().is_some());
            assert_error(run(&[4096]), ErrorKind::InvalidLaunch, &["4096"]);
            assert_error(run(&[]), ErrorKind::InvalidArguments, &["no candidate"]);
            assert_eq!(values.to_vec()?, [1, 2]);
            Ok(())
        })
    });
}

#[test]
fn inside_a_capture_nothing_runs() {
    isolated("1", || {
        on_every_device(|device| {
            let mut values = device.upload(&[1])?;
            let graph = device.capture(|graph| {
                tune(graph, (), &[4096, 32, 64], |queue, threads| {
                    add::launch(queue, Grid::new(1, threads), threads as u32, &mut values)
                })
                .map(drop)
            })?;
            assert_eq!(values.to_vec()?, [1]);
            graph.launch(device)?;
            assert_eq!(values.to_vec()?, [33]);
            Ok(())
        })
    });
}

#[kernel]
fn brighten(from: &Sampler<f32, 1>, to: Disjoint<f32>) {
    to.into_iter().for_each(|(i, to)| *to = from.sample([i as f32]) + 1.0);
}

#[test]
fn a_texture_that_the_candidates_write_changes_once() {
    isolated("1", || {
        on_every_device(|device| {
            let mut texture = device.texture(&[1.0], [1], Sampling::nearest(Edge::Clamp))?;
            let mut texels = device.zeroed(1)?;
            for _ in 0..2 {
                tune(device, (), &[1, 32], |queue, threads| {
                    brighten::launch(queue, Grid::new(1, threads), &texture, &mut texels)?;
                    queue.copy_to_texture(&texels, &mut texture)
                })?;
            }
            assert_eq!(texels.to_vec()?, [3.0]);
            Ok(())
        })
    });
}
