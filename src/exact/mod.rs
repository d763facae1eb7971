//! Exact transport.

mod assignment;
mod basis;
mod certificate;
mod emd;
mod pivot;
mod pricing;
mod simplex;
mod start;

pub use emd::Emd;
