//! Runs a table of expressions as a kernel and as plain host code, and reports each that differs.
//!
//! A launch selects one expression, so each is compiled apart from the others, with inputs from a
//! buffer. The input is compared afterwards too, as an expression may change it.

use std::any::type_name;
use std::fmt::Debug;

use kernite::prelude::*;
use kernite::{Buffer, Result};
use kernite_tests::{Panic, assert_message_matches, catch_panic, on_every_device};

use crate::trace::{Trace, Traced};

/// Makes a [`Table`] from a pattern for its input, any `let`s, and a list of expressions.
macro_rules! table {
    (|$pattern:pat_param = $input:ty| $(let $name:pat = $value:expr;)* [$($case:expr),* $(,)?]) => {
        $crate::table::Table {
            names: &[$(stringify!($case)),*],
            evaluate: |selected: u32, input: &mut $input| {
                let $pattern = *input;
                $(let $name = $value;)*
                let mut number = 0;
                $(
                    if selected == number {
                        return $crate::trace::Trace::of($case);
                    }
                    number += 1;
                )*
                unreachable!("the table has {number} cases")
            },
        }
    };
}

pub struct Table<F> {
    pub names: &'static [&'static str],
    pub evaluate: F,
}

pub trait Input: DeviceCopy + Debug + Traced {}

impl<I: DeviceCopy + Debug + Traced> Input for I {}

/// Evaluates the expression with the given number.
pub trait Evaluate<I>: Fn(u32, &mut I) -> Trace + Copy + Send + Sync + 'static {}

impl<I, F: Fn(u32, &mut I) -> Trace + Copy + Send + Sync + 'static> Evaluate<I> for F {}

/// An input and its result.
type Row<I> = (I, Option<Trace>);

#[kernel(exact)]
fn on_locals<I: DeviceCopy>(
    evaluate: impl Fn(u32, &mut I) -> Trace,
    case: u32,
    rows: Disjoint<Row<I>>,
) {
    for (_, row) in rows {
        let mut local = row.0;
        let trace = evaluate(case, &mut local);
        *row = (local, Some(trace));
    }
}

#[kernel(exact)]
fn in_place<I: DeviceCopy>(
    evaluate: impl Fn(u32, &mut I) -> Trace,
    case: u32,
    rows: Disjoint<Row<I>>,
) {
    for (_, (input, trace)) in rows {
        *trace = Some(evaluate(case, input));
    }
}

#[kernel]
fn fusing<I: DeviceCopy>(
    evaluate: impl Fn(u32, &mut I) -> Trace,
    case: u32,
    rows: Disjoint<Row<I>>,
) {
    for (_, (input, trace)) in rows {
        *trace = Some(evaluate(case, input));
    }
}

impl<F> Table<F> {
    /// Compares in an `exact` kernel, where the input is a local variable.
    pub fn conforms<I: Input>(&self, inputs: &[I])
    where
        F: Evaluate<I>,
    {
        compare(self.names, inputs, &self.evaluate, &|device, grid, case, rows| {
            on_locals::launch(device, grid, self.evaluate, case, rows)
        });
    }

    /// Compares in an `exact` kernel, where the input stays in its buffer.
    pub fn conforms_in_a_buffer<I: Input>(&self, inputs: &[I])
    where
        F: Evaluate<I>,
    {
        compare(self.names, inputs, &self.evaluate, &|device, grid, case, rows| {
            in_place::launch(device, grid, self.evaluate, case, rows)
        });
    }

    /// Compares in a default kernel, where a product may fuse with a sum.
    pub fn conforms_when_fusing<I: Input>(&self, inputs: &[I])
    where
        F: Evaluate<I>,
    {
        compare(self.names, inputs, &self.evaluate, &|device, grid, case, rows| {
            fusing::launch(device, grid, self.evaluate, case, rows)
        });
    }

    /// Asserts that each expression is `true` of each input, in a default kernel.
    pub fn holds<I: Input>(&self, inputs: &[I])
    where
        F: Evaluate<I>,
    {
        compare(self.names, inputs, &|_, _| Trace::of(true), &|device, grid, case, rows| {
            fusing::launch(device, grid, self.evaluate, case, rows)
        });
    }
}

type Launch<'a, I> = &'a dyn Fn(&Device, Grid, u32, &mut Buffer<Row<I>>) -> Result<()>;

const BLOCK: usize = 32;

/// Each panic takes a launch of its own, so only so many of an expression's are tried.
const PANICS: usize = 3;

fn compare<I: Input>(
    names: &[&str],
    inputs: &[I],
    expect: &dyn Fn(u32, &mut I) -> Trace,
    launch: Launch<I>,
) {
    let mut cases = Vec::new();
    for (number, name) in (0..).zip(names) {
        let mut case = Case { number, launch, returning: Vec::new(), panicking: Vec::new() };
        for &input in inputs {
            let mut after = input;
            match catch_panic(|| expect(number, &mut after)) {
                Ok(trace) => case.returning.push((input, (after, Some(trace)))),
                Err(panic) => case.panicking.push((input, panic)),
            }
        }
        assert!(!case.returning.is_empty(), "`{name}` panics for every input");
        cases.push(case);
    }
    on_every_device(|device| {
        let mut report = String::new();
        for (case, name) in cases.iter().zip(names) {
            if let Err(fault) = case.check_results(device).and_then(|()| case.check_panics(device))
            {
                report += &format!("\n`{name}` of {}\n  {fault}", type_name::<I>());
            }
        }
        assert!(report.is_empty(), "on {device}:{report}");
        Ok(())
    });
}

/// One expression, and what the host made of each input.
struct Case<'a, I: Input> {
    number: u32,
    launch: Launch<'a, I>,
    returning: Vec<(I, Row<I>)>,
    panicking: Vec<(I, Panic)>,
}

impl<I: Input> Case<'_, I> {
    fn run(&self, device: &Device, rows: &[Row<I>]) -> Result<Vec<Row<I>>> {
        let grid = Grid::new(rows.len().div_ceil(BLOCK), BLOCK);
        let mut rows = device.upload(rows)?;
        (self.launch)(device, grid, self.number, &mut rows)?;
        rows.to_vec()
    }

    fn check_results(&self, device: &Device) -> Result<(), String> {
        let rows = Vec::from_iter(self.returning.iter().map(|&(input, _)| (input, None)));
        let results = self.run(device, &rows).map_err(|error| match error.fault() {
            Some(fault) => {
                let row = fault.block().x * BLOCK + fault.thread().x;
                format!("for {:?}\n  only the kernel panics: {error}", rows[row].0)
            }
            None => error.to_string(),
        })?;
        let pairs = self.returning.iter().zip(&results);
        let mut wrong = pairs.filter(|((_, host), kernel)| Trace::of(host) != Trace::of(kernel));
        let Some(((input, host), kernel)) = wrong.next() else { return Ok(()) };
        let show = |(after, trace): &Row<I>| match Trace::of(after) == Trace::of(input) {
            true => format!("{trace:?}"),
            false => format!("{trace:?}, leaving {after:?}"),
        };
        let (others, host, kernel) = (wrong.count(), show(host), show(kernel));
        Err(format!("for {input:?} and {others} more\n  host:   {host}\n  kernel: {kernel}"))
    }

    fn check_panics(&self, device: &Device) -> Result<(), String> {
        let step = self.panicking.len().div_ceil(PANICS).max(1);
        for (input, panic) in self.panicking.iter().step_by(step) {
            let outcome = self.run(device, &[(*input, None)]);
            let fault = outcome.as_ref().err().and_then(kernite::Error::fault);
            let is_alike = fault.is_some_and(|fault| {
                // Where the host names a line of the standard library, a GPU may name the caller's.
                let is_placed = panic.file.contains("/library/")
                    || (fault.file(), fault.line()) == (&*panic.file, panic.line);
                let compare = || assert_message_matches(device, fault.message(), &panic.message);
                is_placed && catch_panic(compare).is_ok()
            });
            if !is_alike {
                return Err(format!("for {input:?}\n  host:   {panic:?}\n  kernel: {outcome:?}"));
            }
        }
        Ok(())
    }
}
