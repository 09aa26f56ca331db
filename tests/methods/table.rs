//! Makes a kernel of a table of expressions.
//!
//! A launch selects one expression, so each is compiled apart from the others, with inputs from a
//! buffer. The input is compared afterwards too, as an expression may change it.

use std::any::type_name;

use kernite::prelude::*;
use kernite::{Buffer, Result};

use crate::compare::{BLOCK, Outcome, Subject, Value, compare};
use crate::trace::Trace;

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

pub trait Input: DeviceCopy + Value {}

impl<I: DeviceCopy + Value> Input for I {}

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
        check(self.names, inputs, &self.evaluate, &|device, grid, case, rows| {
            on_locals::launch(device, grid, self.evaluate, case, rows)
        });
    }

    /// Compares in an `exact` kernel, where the input stays in its buffer.
    pub fn conforms_in_a_buffer<I: Input>(&self, inputs: &[I])
    where
        F: Evaluate<I>,
    {
        check(self.names, inputs, &self.evaluate, &|device, grid, case, rows| {
            in_place::launch(device, grid, self.evaluate, case, rows)
        });
    }

    /// Compares in a default kernel, where a product may fuse with a sum.
    pub fn conforms_when_fusing<I: Input>(&self, inputs: &[I])
    where
        F: Evaluate<I>,
    {
        check(self.names, inputs, &self.evaluate, &|device, grid, case, rows| {
            fusing::launch(device, grid, self.evaluate, case, rows)
        });
    }

    /// Asserts that each expression is `true` of each input, in a default kernel.
    pub fn holds<I: Input>(&self, inputs: &[I])
    where
        F: Evaluate<I>,
    {
        check(self.names, inputs, &|_, _| Trace::of(true), &|device, grid, case, rows| {
            fusing::launch(device, grid, self.evaluate, case, rows)
        });
    }
}

type Expect<'a, I> = &'a dyn Fn(u32, &mut I) -> Trace;
type Launch<'a, I> = &'a dyn Fn(&Device, Grid, u32, &mut Buffer<Row<I>>) -> Result<()>;

fn check<I: Input>(names: &[&str], inputs: &[I], expect: Expect<I>, launch: Launch<I>) {
    compare(names, type_name::<I>(), inputs.len(), &Typed { inputs, expect, launch });
}

struct Typed<'a, I: Input> {
    inputs: &'a [I],
    expect: Expect<'a, I>,
    launch: Launch<'a, I>,
}

impl<I: Input> Subject for Typed<'_, I> {
    fn input(&self, index: usize) -> &dyn Value {
        &self.inputs[index]
    }

    fn on_host(&self, case: u32, index: usize) -> Outcome {
        let mut input = Box::new(self.inputs[index]);
        Outcome { result: Some((self.expect)(case, &mut input)), input }
    }

    fn on_device(&self, device: &Device, case: u32, indices: &[usize]) -> Result<Vec<Outcome>> {
        let rows = Vec::from_iter(indices.iter().map(|&index| (self.inputs[index], None)));
        let mut rows = device.upload(&rows)?;
        (self.launch)(device, Grid::new(indices.len().div_ceil(BLOCK), BLOCK), case, &mut rows)?;
        let outcome = |&(input, result): &Row<I>| Outcome { result, input: Box::new(input) };
        Ok(rows.to_vec()?.iter().map(outcome).collect())
    }
}
