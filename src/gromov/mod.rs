//! Gromov-Wasserstein: one quadratic problem, with a linear term and a choice of constraints.

mod active_set;
mod admm;
mod batch;
mod coarse;
mod conditional;
mod coupler;
mod derivatives;
mod descent;
mod device;
mod exchange;
mod gradient;
mod lean;
mod loss;
mod lowrank;
mod method;
mod options;
mod oracle;
mod outcome;
mod partial;
mod permutations;
mod placing;
mod problem;
mod profiles;
mod relabelling;
mod resident;
mod scale;
mod scaled;
mod search;
mod soft;
mod spectral;
mod tuning;
mod unbalanced;
mod update;

pub use coupler::{Begin, Coupler};
pub use loss::Loss;
pub use options::{Gromov, GromovAlgorithm, GromovStart};
