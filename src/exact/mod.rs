//! Exact transport: by the network simplex, and in closed form between Gaussians.

mod assignment;
mod basis;
mod certificate;
mod emd;
mod gaussian;
mod graded;
mod moments;
mod multiscale;
mod network;
mod pivot;
mod pricing;
mod simplex;
mod start;

pub use emd::{Emd, Workspace as EmdSpace};
pub use gaussian::{Gaussian, MAX_DIMENSION, size as gaussian_size};
pub use moments::{Moments, singular_vectors};
