//! Entropic transport, and the methods that are built on its solver.

mod admm;
mod badmm;
mod begin;
mod bound;
mod coarse;
mod conditional;
mod divergence;
mod energy;
mod exact_start;
mod interior;
mod options;
mod proximal;
mod sinkhorn;
mod solve;
mod stochastic;
mod terms;
mod transposed;
mod tuning;

pub use admm::{Admm, soften, write_logs};
pub use badmm::Badmm;
pub use bound::Regularizer;
pub use conditional::Conditional;
pub use divergence::SinkhornDivergence;
pub use energy::SinkhornEnergy;
pub use options::{Precision, Sinkhorn};
pub use proximal::Proximal;
pub use solve::Workspace as SinkhornSpace;
pub use stochastic::Stochastic;
