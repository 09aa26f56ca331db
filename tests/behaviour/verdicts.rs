//! A program can ask which entry point a launch gets, and why.

use kernite::prelude::*;
use kernite::{DeviceKind, ErrorKind, Unproved, Verdict, args};
use kernite_tests::{assert_error, fault_of, on_every_device};

const READ: u32 = line!() + 5;

#[kernel]
fn assign(from: &[u32], to: Disjoint<u32>) {
    for (i, to) in to {
        *to = from[i];
    }
}

/// Whether launches on `device` can be proved. If not, `verdict` must say why.
fn has_proofs(device: &Device, verdict: &Verdict) -> bool {
    let phrase = match device.kind() {
        DeviceKind::Cpu => "CPU",
        _ if cfg!(debug_assertions) => "`opt-level`",
        _ => return true,
    };
    assert!(matches!(verdict.unproved(), Some(Unproved::Absent(why)) if why.contains(phrase)));
    false
}

/// The file and the line of each check that `verdict` names.
fn lines(verdict: &Verdict) -> Vec<(&'static str, u32)> {
    let Some(Unproved::Checks(checks)) = verdict.unproved() else { panic!("{verdict}") };
    checks.iter().map(|check| (check.file, check.line)).collect()
}

#[test]
fn a_verdict_names_the_claim_that_fails() {
    on_every_device(|device| {
        let (from, mut to) = (device.upload(&[1_u32, 2, 3])?, device.zeroed::<u32>(3)?);
        let mut ask = |grid, len: usize| {
            assign::kernel().verdict(device, grid, args![&from.view(..len)?, &mut to])
        };
        let verdict = ask(Grid::cover(3), 3)?;
        if has_proofs(device, &verdict) {
            assert!(verdict.is_proved(), "{verdict}");
            let short = ask(Grid::cover(3), 2)?;
            assert_eq!(lines(&short), [(file!(), READ)]);
            assert!(short.to_string().contains("do not rule out \"index out of bounds"), "{short}");
            for (grid, reason) in [
                (Grid::new((1, 2), 2), Unproved::Shape),
                (Grid::new(1 << 24, 256), Unproved::WideIndex),
                (Grid::cover(0), Unproved::EmptyGrid),
            ] {
                assert_eq!(ask(grid, 3)?.unproved(), Some(&reason));
            }
        }
        assert_error(ask(Grid::new(1, 2048), 3), ErrorKind::InvalidLaunch, &["assign"]);
        let wrong = assign::kernel().verdict(device, Grid::cover(3), args![&from]);
        assert_error(wrong, ErrorKind::InvalidArguments, &["2 arguments"]);
        // Nothing was launched.
        assert_eq!((to.to_vec()?, device.verdicts()?), (vec![0; 3], vec![]));
        Ok(())
    });
}

#[test]
fn a_device_keeps_the_verdict_on_each_latest_launch() {
    on_every_device(|device| {
        let (from, mut to) = (device.upload(&[1_u32, 2, 3])?, device.zeroed::<u32>(3)?);
        let (kernel, grid) = (assign::kernel(), Grid::cover(3));
        let fastest = kernel.verdict(device, grid, args![&from, &mut to])?.resources();
        assert_eq!(kernel.resources(device)?, fastest);
        for len in [3, 2, 3] {
            let expected = kernel.verdict(device, grid, args![&from.view(..len)?, &mut to])?;
            let launch = assign::launch(device, grid, &from.view(..len)?, &mut to);
            if len == 2 {
                assert_eq!(fault_of(device, launch).line(), READ);
            } else {
                launch?;
            }
            // A question changes no verdict.
            kernel.verdict(device, grid, args![&from.view(..1)?, &mut to])?;
            assert_eq!(kernel.resources(device)?, expected.resources());
            assert_eq!(expected.is_proved(), has_proofs(device, &expected) && len == 3);
            assert_eq!(device.verdicts()?, [expected]);
        }
        Ok(())
    });
}

#[test]
fn a_check_inside_a_library_has_the_line_that_leads_to_it() {
    const FIRST: u32 = line!() + 4;
    #[kernel]
    fn parse(radix: impl Fn() -> u32, text: &[u8], sum: &[Slot<i64>]) {
        let (a, b) = str::from_utf8(text).unwrap_or_default().split_at(1);
        let a = i64::from_str_radix(a, radix());
        let b = i64::from_str_radix(b, radix());
        sum[0].set(a.unwrap_or(0) + b.unwrap_or(0));
    }

    on_every_device(|device| {
        let (text, mut sum, more) = (device.upload(b"12")?, device.zeroed(1)?, 30_u8);
        let radix = move || 10 + u32::from(more);
        fault_of(device, parse::launch(device, Grid::new(1, 1), radix, &text, &mut sum));
        let [verdict] = &device.verdicts()?[..] else { panic!("one kernel was launched") };
        if has_proofs(device, verdict) {
            assert_eq!(lines(verdict), [(file!(), FIRST), (file!(), FIRST + 1)]);
        }
        Ok(())
    });
}

#[test]
fn a_flat_stencil_and_a_short_table_of_bytes_are_proved() {
    #[kernel]
    fn smooth(width: usize, height: usize, kinds: &[u8], weights: &[u32], to: Disjoint<u32>) {
        for (cell, to) in to {
            let weight = |cell: usize| weights[usize::from(kinds[cell])];
            for (place, size, stride) in [(cell % width, width, 1), (cell / width, height, width)] {
                if place > 0 && place + 1 < size {
                    *to += weight(cell - stride) + weight(cell + stride);
                }
            }
        }
    }

    on_every_device(|device| {
        let (kinds, weights) = (device.zeroed::<u8>(35)?, device.upload(&[1_u32, 2])?);
        let mut to = device.zeroed::<u32>(35)?;
        let mut ask = |height: usize| {
            smooth::kernel().verdict(
                device,
                Grid::cover(35),
                args![7_usize, height, &kinds, &weights, &mut to],
            )
        };
        let verdict = ask(5)?;
        if has_proofs(device, &verdict) {
            assert!(verdict.is_proved(), "{verdict}");
            assert!(matches!(ask(6)?.unproved(), Some(Unproved::Checks(_))));
        }
        Ok(())
    });
}

#[test]
fn a_mean_of_bytes_may_index_a_short_table() {
    #[kernel]
    fn blend(pairs: &[[u8; 2]], shades: &[u32], to: Disjoint<u32>) {
        for (i, to) in to {
            let [a, b] = pairs[i].map(usize::from);
            *to = shades[(a + b) / 2] + shades[a.max(b) + 1];
        }
    }

    on_every_device(|device| {
        let (pairs, shades) = (device.zeroed::<[u8; 2]>(9)?, device.upload(&[1_u32, 2])?);
        let mut to = device.zeroed::<u32>(9)?;
        let verdict =
            blend::kernel().verdict(device, Grid::cover(9), args![&pairs, &shades, &mut to])?;
        assert!(!has_proofs(device, &verdict) || verdict.is_proved(), "{verdict}");
        Ok(())
    });
}
