//! Panics report their line, their literal message and their thread.

use kernite::DeviceKind;
use kernite_tests::{fault_of, map_on, on_every_device, panics_alike};

#[track_caller]
fn require_small(n: u32) {
    assert!(n < 9, "blames the caller");
}

/// Panics in a different way for each `n` from 1.
fn fail(n: u32) -> u32 {
    assert!(n != 1);
    assert!(n != 2, "two is not allowed");
    assert!(n != 3, "got {n}, and {{braces}} at {:.1}", n as f32);
    let unwrapped = (n != 4).then_some(n).unwrap();
    let expected = (n != 5).then_some(n).expect("five is missing");
    match n {
        6 => panic!(),
        7 => panic!("größer als sechs"),
        8 => unreachable!(),
        _ => require_small(n),
    }
    unwrapped + expected
}

#[test]
fn each_form_has_its_line() {
    panics_alike(0..=9, fail);
}

#[test]
fn the_numbers_own_panics_keep_their_text() {
    panics_alike(0..5, |n: i32| match n {
        0 => n.ilog2(),
        1 => (-n).isqrt() as u32,
        2 => 1_u32.strict_shl(20 * n as u32),
        3 => u32::from_str_radix("2", 34 + n as u32).unwrap_or(0),
        _ => 0,
    });
}

#[test]
fn literal_text_is_kept_whole() {
    on_every_device(|device| {
        let formatted = match device.kind() {
            DeviceKind::Cpu => "got 3, and {braces} at 3.0",
            _ => "got {}, and {braces} at {}",
        };
        let messages = [
            "assertion failed: n != 1",
            "two is not allowed",
            formatted,
            "called `Option::unwrap()` on a `None` value",
            "five is missing",
            "explicit panic",
            "größer als sechs",
            "internal error: entered unreachable code",
            "blames the caller",
        ];
        for (n, message) in (1..).zip(messages) {
            let mut inputs = [0; 40];
            inputs[33] = n;
            let fault = fault_of(device, map_on(device, &inputs, fail).map(drop));
            assert_eq!((fault.message(), fault.thread().x), (message, 33));
        }
        Ok(())
    });
}

#[test]
fn results_and_comparisons() {
    #[derive(Debug)]
    struct Refused;

    panics_alike(0..7, |n: u32| {
        let unless = |bad| if n == bad { Err(Refused) } else { Ok(n) };
        let first = unless(1).unwrap();
        let second = unless(2).expect("two is refused");
        assert_ne!(n, 3);
        assert_eq!(n % 4, n % 4 * u32::from(n != 5), "five is special");
        debug_assert!(n != 6, "only where the host checks");
        first + second
    });
}

#[test]
fn slices_and_cells() {
    panics_alike((0..7).flat_map(|case| [(case, 1), (case, 9)]), |(case, n): (u8, usize)| {
        let (mut values, cell) = ([1_u8, 2, 3, 4], std::cell::RefCell::new(0));
        let _held = (n > 1).then(|| cell.borrow());
        match case {
            0 => values[n..].reverse(),
            1 => values[..n].reverse(),
            2 => values[..1].copy_from_slice(&[7; 9][..n]),
            3 => values.split_at_mut(n).0.fill(0),
            4 => values[0] = "añadir más"[..n].len() as u8 + "é"[..2 - n / 9].len() as u8,
            5 => values.swap(0, n),
            _ => *cell.borrow_mut() += 1,
        }
        values
    });
}

#[test]
fn a_helper_that_is_not_inlined_blames_each_caller() {
    #[track_caller]
    #[inline(never)]
    fn element(values: &[u32], i: usize) -> u32 {
        values[i]
    }

    panics_alike([(0, 1), (2, 0), (0, 2)], |(i, j)| {
        let first = element(&[1, 2], i);
        let second = element(&[3, 4], j);
        first + second
    });
}

#[test]
fn panics_in_callbacks_in_recursion_and_in_functions_that_never_return() {
    #[inline(never)]
    fn give_up(n: u32) -> ! {
        panic!("gave up at {n}")
    }
    #[track_caller]
    fn count_down(n: u32) -> u32 {
        assert!(n != 5, "passed five");
        if n == 0 { 1 } else { count_down(n - 1).rotate_left(n) }
    }

    panics_alike(0..7, |n: u32| {
        let mut values = [3, n, 7, 0];
        values.sort_unstable_by_key(|&value| if value == 1 { give_up(n) } else { value });
        let checks: [fn(u32) -> u32; 2] = [|n| (n != 2).then_some(n).expect("two"), count_down];
        (values, checks[usize::from(n > 2)](n))
    });
}
