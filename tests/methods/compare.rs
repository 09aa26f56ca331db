//! Runs each expression of a table on the host and on every device, and reports all that differ.
//!
//! Nothing here is generic, as a copy for each type of input would take long to optimise.

use std::fmt::Debug;

use kernite::{Device, Error, Result};
use kernite_tests::{Panic, catch_panic, on_every_device};

use crate::trace::{Trace, Traced};

/// The threads in a block, each with one input.
pub const BLOCK: usize = 32;

/// Each panic takes a launch of its own, so only so many of an expression's are tried.
const PANICS: usize = 3;

pub trait Value: Debug + Traced {}

impl<T: Debug + Traced> Value for T {}

/// What an expression gave, and what it left of its input.
#[derive(Debug)]
pub struct Outcome {
    pub result: Option<Trace>,
    pub input: Box<dyn Value>,
}

impl PartialEq for Outcome {
    fn eq(&self, other: &Self) -> bool {
        self.result == other.result && Trace::of(&*self.input) == Trace::of(&*other.input)
    }
}

/// A table with its inputs.
pub trait Subject {
    fn input(&self, index: usize) -> &dyn Value;
    fn on_host(&self, case: u32, index: usize) -> Outcome;
    fn on_device(&self, device: &Device, case: u32, indices: &[usize]) -> Result<Vec<Outcome>>;
}

pub fn compare(names: &[&str], input_type: &str, input_count: usize, subject: &dyn Subject) {
    let cases = Vec::from_iter((0..names.len() as u32).map(|n| Case::new(subject, n, input_count)));
    on_every_device(|device| {
        let mut report = String::new();
        for (case, name) in cases.iter().zip(names) {
            assert!(!case.returning.is_empty(), "`{name}` panics for every input");
            if let Err(how) = case.check_results(device).and_then(|()| case.check_panics(device)) {
                report += &format!("\n`{name}` of {input_type}\n  {how}");
            }
        }
        assert!(report.is_empty(), "on {device}:{report}");
        Ok(())
    });
}

/// One expression, and what the host made of each input.
struct Case<'a> {
    subject: &'a dyn Subject,
    number: u32,
    returning: Vec<(usize, Outcome)>,
    panicking: Vec<(usize, Panic)>,
}

impl<'a> Case<'a> {
    fn new(subject: &'a dyn Subject, number: u32, input_count: usize) -> Self {
        let (mut returning, mut panicking) = (Vec::new(), Vec::new());
        for index in 0..input_count {
            match catch_panic(|| subject.on_host(number, index)) {
                Ok(outcome) => returning.push((index, outcome)),
                Err(panic) => panicking.push((index, panic)),
            }
        }
        Self { subject, number, returning, panicking }
    }

    fn check_results(&self, device: &Device) -> Result<(), String> {
        let indices = Vec::from_iter(self.returning.iter().map(|&(index, _)| index));
        let outcomes = self.subject.on_device(device, self.number, &indices).map_err(|error| {
            let Some(fault) = error.fault() else { return error.to_string() };
            let input = self.subject.input(indices[fault.block().x * BLOCK + fault.thread().x]);
            format!("for {input:?}\n  only the kernel panics: {error}")
        })?;
        let pairs = self.returning.iter().zip(&outcomes);
        let mut wrong = pairs.filter(|&((_, host), kernel)| host != kernel);
        let Some(((index, host), kernel)) = wrong.next() else { return Ok(()) };
        let input = self.subject.input(*index);
        let show = |outcome: &Outcome| match Trace::of(&*outcome.input) == Trace::of(input) {
            true => format!("{:?}", outcome.result),
            false => format!("{:?}, leaving {:?}", outcome.result, outcome.input),
        };
        let (others, host, kernel) = (wrong.count(), show(host), show(kernel));
        Err(format!("for {input:?} and {others} more\n  host:   {host}\n  kernel: {kernel}"))
    }

    /// Compares the places. A GPU words some of `core`'s messages in its own way.
    fn check_panics(&self, device: &Device) -> Result<(), String> {
        let step = self.panicking.len().div_ceil(PANICS).max(1);
        for (index, panic) in self.panicking.iter().step_by(step) {
            let outcome = self.subject.on_device(device, self.number, &[*index]);
            let is_alike = outcome.as_ref().err().and_then(Error::fault).is_some_and(|fault| {
                // Where the host names a line of the standard library, a GPU may name the caller's.
                panic.file.contains("/library/")
                    || (fault.file(), fault.line()) == (&*panic.file, panic.line)
            });
            if !is_alike {
                let input = self.subject.input(*index);
                return Err(format!("for {input:?}\n  host:   {panic:?}\n  kernel: {outcome:?}"));
            }
        }
        Ok(())
    }
}
