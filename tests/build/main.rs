//! What `cargo` does with a user's package.

mod project;
mod sources;
mod targets;
