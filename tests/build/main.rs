//! What `cargo` does with a user's package.

mod accidents;
mod defaults;
mod growth;
mod habits;
mod images;
mod libraries;
mod macros;
mod package;
mod project;
mod reports;
mod settings;
mod sizes;
mod slices;
mod sources;
mod targets;
mod tools;
