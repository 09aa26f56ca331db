//! Compares a kernel's image with the kernel as a native function, which the checker runs.

use std::iter::zip;

use kernite::{CpuOptions, Device, Fault};

use crate::inputs::PROBE_LEN;
use crate::launch::{Case, Outputs, Probe};

/// Says how `gpu` differs, if it does.
pub fn with_checker(case: &Case, gpu: &Device) -> Result<(), String> {
    let options = CpuOptions::default().checked();
    let checker =
        Device::cpu_with(if gpu.info().warp_size() == 64 { options.warp64() } else { options });
    let shortages: &[usize] = if case.takes("short") { &[0, 2, PROBE_LEN / 2] } else { &[0] };
    for &missing in shortages {
        let probe = Probe { missing, suspect: None };
        let expected = case.run(&checker, probe);
        if let Err(error) = &expected
            && (missing == 0 || error.fault().is_none())
        {
            return Err(format!("is no valid test: {error}"));
        }
        let difference = match (case.run(gpu, probe), expected) {
            (Ok(outputs), Ok(expected)) => first_difference(case, &outputs, &expected),
            (Ok(_), Err(error)) => Some(format!("it misses this fault: {error}")),
            (Err(error), expected) => {
                let recurs = |fault| recurs_natively(case, &checker, missing, fault);
                (expected.is_ok() || !error.fault().is_some_and(recurs)).then(|| error.to_string())
            }
        };
        if let Some(difference) = difference {
            return Err(format!(
                "is wrong on {gpu}, with {missing} elements missing: {difference}"
            ));
        }
    }
    Ok(())
}

/// Any thread's fault may be a launch's first, so the checker spares all other threads.
fn recurs_natively(case: &Case, checker: &Device, missing: usize, fault: &Fault) -> bool {
    let suspect = Some(fault.block().x * case.threads + fault.thread().x);
    let place = |fault: &Fault| (fault.file().to_owned(), fault.line(), fault.column());
    let outcome = case.run(checker, Probe { missing, suspect });
    outcome.is_err_and(|error| error.fault().map(place) == Some(place(fault)))
}

fn first_difference(case: &Case, outputs: &Outputs, expected: &Outputs) -> Option<String> {
    zip(outputs, expected).find_map(|((name, values), (_, expected))| {
        let index = zip(values, expected).position(|(value, expected)| value != expected)?;
        let mut text =
            format!("{name}[{index}] is {:#x}, not {:#x}", values[index], expected[index]);
        if *name == "out" {
            text += &format!("\n  from {:?}", case.inputs()[index]);
        }
        Some(text)
    })
}
