//! Gromov-Wasserstein: one quadratic problem, with a linear term and a choice of constraints.

mod admm;
mod coarse;
mod conditional;
mod coupler;
mod descent;
mod exchange;
mod gradient;
mod hull;
mod loss;
mod lowrank;
mod method;
mod options;
mod oracle;
mod outcome;
mod permutations;
mod placing;
mod problem;
mod profiles;
mod relabelling;
mod scale;
mod scaled;
mod search;
mod slopes;
mod soft;
mod spectral;

pub use coupler::{Begin, Coupler};
pub use hull::exchange_weights;
pub use loss::Loss;
pub use options::{Gromov, GromovAlgorithm, GromovStart};
