//! Entropic transport, and the methods that are built on its solver.

mod admm;
mod anneal;
mod badmm;
mod bound;
mod conditional;
mod divergence;
mod energy;
mod hessian;
mod iterate;
mod matrix_free;
mod preconditioner;
mod prox;
mod proximal;
mod relaxed;
mod scaling;
mod single_points;
mod sinkhorn;
mod solve;
mod spread;
mod stochastic;
mod sweep;
mod terms;

pub use admm::{Admm, soften, write_logs};
pub use badmm::Badmm;
pub use bound::Regularizer;
pub use conditional::Conditional;
pub use divergence::SinkhornDivergence;
pub use energy::SinkhornEnergy;
pub use preconditioner::Preconditioner;
pub use proximal::Proximal;
pub use scaling::{Goal, Scaling, ScalingSpace};
pub use sinkhorn::{Precision, Sinkhorn};
pub use solve::Workspace as SinkhornSpace;
pub use stochastic::Stochastic;
