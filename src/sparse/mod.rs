//! Regularised transport with sparse plans.

mod estimate;
mod newton;
mod quadratic;
mod sketch;
mod spar_sink;

pub use quadratic::Quadratic;
pub use spar_sink::SparSink;
