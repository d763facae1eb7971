//! Exact transport by the network simplex.

mod assignment;
mod basis;
mod certificate;
mod emd;
mod multiscale;
mod network;
mod pivot;
mod pricing;
mod simplex;
mod start;

pub use emd::{Emd, Workspace as EmdSpace};
