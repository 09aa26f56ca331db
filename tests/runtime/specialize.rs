//! Picking a const-generic instance by run-time values.

use kernite::prelude::*;
use kernite::{ErrorKind, Result, specialize};
use kernite_tests::{assert_error, on_every_device};

#[kernel]
fn digits<const P: usize, const Q: usize>(out: Disjoint<usize>) {
    out.into_iter().for_each(|(_, out)| *out = 10 * P + Q);
}

fn run(device: &Device, p: usize, q: usize) -> Result<Vec<usize>> {
    let mut out = device.zeroed(1)?;
    specialize!((p, q), [(2..=3, 4), (7, 8)], |P, Q| {
        digits::<P, Q>::launch(device, Grid::cover(1), &mut out)
    })?;
    out.to_vec()
}

#[test]
fn the_matching_instance_runs_or_the_error_lists_them() {
    on_every_device(|device| {
        assert_eq!(
            [run(device, 2, 4)?, run(device, 3, 4)?, run(device, 7, 8)?],
            [[24], [34], [78]]
        );
        assert_error(
            run(device, 4, 4),
            ErrorKind::NoImage,
            &["(P, Q) = (4, 4)", "(2, 4), (3, 4), (7, 8)"],
        );
        Ok(())
    });
}

#[test]
fn constants_can_have_types_and_cases_can_be_expressions() {
    const BASE: i32 = -4;
    let pick = |n, wide| -> Result<i32> {
        specialize!((n, wide), [(BASE + 1, true), (0..2, false)], |N: i32, WIDE: bool| Ok(const {
            N * 2 + WIDE as i32
        }),)
    };
    assert_eq!([pick(-3, true).unwrap(), pick(1, false).unwrap()], [-5, 2]);
    assert_error(pick(2, false), ErrorKind::NoImage, &["(-3, true), (0, false), (1, false)"]);

    let single = |n| -> Result<usize> { specialize!(n, [1, 4..6], |N| Ok([0; N].len())) };
    assert_eq!(single(5).unwrap(), 5);
    assert_error(single(2), ErrorKind::NoImage, &["N = 2", "1, 4, 5"]);
}
