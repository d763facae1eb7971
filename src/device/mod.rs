//! GPUs and other compute devices. A device takes over whole operators, and keeps their data.
//!
//! The kernels are written once, in the C that OpenCL and CUDA share, and are built when first needed.

mod array;
mod context;
mod driver;
mod launches;
mod matrices;
#[cfg(feature = "device")]
mod opencl;
mod pairs;
mod program;
mod staging;

pub use array::{Array, View};
pub use context::{Context, Device, Place};
pub use driver::Argument;
pub use matrices::Matrices;
pub use pairs::{Centred, Pairs};
pub use program::{Precision, Program};
pub use staging::Staging;
