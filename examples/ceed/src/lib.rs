//! Tensor-product bases for high-order finite elements, as in libCEED.
//!
//! An element has `P³` nodes and `Q³` quadrature points, numbered with x fastest. A vector holds
//! whole elements one after another, and several components count as further elements.

mod basis;
pub mod kernels;
mod points;
pub mod reference;

pub use basis::{Basis, Error, Matrices};
pub use points::{gauss, gauss_lobatto};
