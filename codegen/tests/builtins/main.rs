//! Runs the maths library on the host, with worst-case models of the approximate instructions.

#[path = "../../builtins/lib.rs"]
mod builtins;

mod accuracy;
mod exact;
mod fast;
mod functions;
mod pi;
mod precise;
mod real;
mod reference;
mod samples;
mod special;
