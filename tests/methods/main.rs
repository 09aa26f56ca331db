//! The methods of `core` and `std` give the host's results in a kernel, and panic where it does.
//!
//! Each test is a table of expressions, which [`table`] compiles into one kernel.
//! `KERNITE_METHOD_ROUNDS` multiplies the number of random inputs.

#[macro_use]
mod table;

mod compare;
mod conversions;
mod elements;
mod enums;
mod floats;
mod fusing;
mod inputs;
mod integers;
mod iterators;
mod slices;
mod sorts;
mod strings;
mod text;
mod trace;
