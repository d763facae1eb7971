//! Regularised transport with sparse plans.

mod cells;
mod estimate;
mod newton;
mod quadratic;
mod sketch;
mod spar_sink;

pub use quadratic::Quadratic;
pub use spar_sink::{Sampling, SparSink};
