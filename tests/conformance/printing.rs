//! `kernite::println!` prints what `std::println!` would.

use kernite::prelude::*;
use kernite_tests::{devices, fault_of, on_every_device, output_of};

type Values = (u8, i32, u128, f32, f64, bool, char, usize);

macro_rules! print_all {
    ($from:ident, $values:expr) => {{
        use $from::println;
        let (byte, int, wide, single, double, flag, letter, width): Values = $values;
        println!();
        println!("plain {{text}}, 100%d é");
        println!("{byte} {int} {wide} {single} {double} {flag} {letter} {}", "literal");
        println!("{byte:#04x} {int:+08} {wide:X} {byte:b} {:o} {letter:?}", int as u16);
        println!("{single:.3} {double:e} {double:?} {single:>12.1}| {:?}", double / 0.0);
        println!(
            "{1} {0} {named} {0:*^width$} {single:.*}",
            2_usize,
            int - 1,
            named = -(wide as i128)
        );
        println!("{:<6}|", if flag { "yes" } else { "a longer answer" });
    }};
}

#[test]
fn formats_equal_the_hosts() {
    #[kernel]
    fn show(values: &[Values]) {
        values.iter().for_each(|&values| print_all!(kernite, values));
    }

    let values: [Values; 2] = [
        (7, -42, 1 << 100, 0.1, 1e-300, true, 'é', 5),
        (255, 0, 3, f32::NAN, -0.0, false, '\n', 0),
    ];
    let output = output_of(&[], || {
        values.iter().for_each(|&values| print_all!(std, values));
        on_every_device(|device| {
            println!("next device");
            show::launch(device, Grid::new(1, 1), &device.upload(&values)?)
        });
    });
    let (host, printed) = output.split_once("next device\n").unwrap();
    assert_eq!(Vec::from_iter(printed.split("next device\n")), vec![host; devices().len()]);
}

#[test]
fn lines_of_many_threads_stay_whole() {
    #[kernel]
    fn greet() {
        let i = thread::global_index();
        kernite::println!("thread {i:03} squares to {}", i * i);
    }

    let output =
        output_of(&[], || on_every_device(|device| greet::launch(device, Grid::new(3, 100))));
    let mut lines = Vec::from_iter(output.lines());
    lines.sort_unstable();
    let copies = devices().len();
    let expected =
        (0..300).flat_map(|i| vec![format!("thread {i:03} squares to {}", i * i); copies]);
    assert_eq!(lines, Vec::from_iter(expected));
}

#[test]
fn a_line_before_a_fault_is_printed() {
    #[kernel]
    fn explain(limit: u32) {
        kernite::println!("the limit is {limit}");
        assert!(limit > 5);
        kernite::println!("unreached");
    }

    let output = output_of(&[], || {
        for device in devices() {
            fault_of(&device, explain::launch(&device, Grid::new(1, 1), 3));
        }
    });
    assert_eq!(output, "the limit is 3\n".repeat(devices().len()));
}
