//! Exact transport by the network simplex.

mod assignment;
mod basis;
mod certificate;
mod emd;
mod multiscale;
mod network;
mod penalty;
mod pivot;
mod pricing;
mod search;
mod simplex;
mod start;
mod tuning;

pub use emd::{Emd, Workspace as EmdSpace};
