//! What the build embedded in the program: images, fault sites, proofs and formats.

pub mod anchor;
pub mod catalog;
pub mod declarations;
pub mod print;
pub mod proof;
pub mod registry;
mod siblings;
pub mod unproved;
