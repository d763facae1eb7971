//! Exact transport by the network simplex.

mod assignment;
mod basis;
mod block_pivot;
mod blocks;
mod bottleneck;
mod candidates;
mod certificate;
mod crossover;
mod cycle;
mod emd;
mod flow;
mod gathered;
mod lattice;
mod multiscale;
mod network;
mod penalty;
mod pivot;
mod pricing;
mod search;
mod simplex;
mod start;
mod tuning;
mod useful;

pub use emd::{Emd, Workspace as EmdSpace};
