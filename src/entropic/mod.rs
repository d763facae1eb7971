//! Entropic transport, and the methods that are built on its solver.

mod admm;
mod anneal;
mod ascent;
mod badmm;
mod bound;
mod cholesky;
mod conditional;
mod divergence;
mod energy;
mod hessian;
mod iterate;
mod matrix_free;
mod proximal;
mod relaxed;
mod rounded;
mod scaling;
mod sinkhorn;
mod solve;
mod spread;
mod stochastic;
mod sweep;
mod terms;
mod tilt;

pub use admm::{Admm, soften, write_logs};
pub use ascent::Point;
pub use badmm::Badmm;
pub use bound::Regularizer;
pub use cholesky::{Cholesky, KEPT};
pub use conditional::Conditional;
pub use divergence::SinkhornDivergence;
pub use energy::SinkhornEnergy;
pub use proximal::Proximal;
pub use scaling::{Goal, Scaling, ScalingSpace};
pub use sinkhorn::{Precision, Sinkhorn};
pub use solve::Workspace as SinkhornSpace;
pub use stochastic::Stochastic;
