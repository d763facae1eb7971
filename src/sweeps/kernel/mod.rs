//! The Gibbs kernel exp(-C / epsilon), in each of the forms that Sinkhorn can use.

mod centred;
mod dense;
mod device;
mod grid;
mod online;
mod operator;
mod ring;
mod ring_gradient;
mod route;
mod rows;
mod sampling;
mod sharp_grid;

mod sparse;
mod truncated;

pub use online::Online;
pub use operator::{Accuracy, Kernel, Pass, RowMasses};
pub use route::{Kernels, may_truncate};
