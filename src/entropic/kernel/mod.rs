//! The Gibbs kernel exp(-C / epsilon), in each of the forms that Sinkhorn can use.

mod dense;
mod grid;
mod online;
mod operator;
mod ring;
mod ring_gradient;
mod route;
mod rows;
mod single_points;
mod sparse;

pub use online::Online;
pub use operator::{Accuracy, Kernel, Pass, RowMasses};
pub use route::Kernels;
