//! Entropic transport.

mod anneal;
mod ascent;
mod cholesky;
mod scaling;
mod sinkhorn;
mod sweep;

pub use scaling::{Goal, Scaling, ScalingSpace};
pub use sinkhorn::{Precision, Sinkhorn, Workspace as SinkhornSpace};
