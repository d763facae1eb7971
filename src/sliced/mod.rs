//! Distances that take near-linear time: each orders the points, and couples the orders.

mod amortized;
mod ascent;
mod box_curve;
mod cuts;
mod derivatives;
mod directions;
mod distributed;
mod gromov;
mod hcp;
mod line;
mod max;
mod mean;
mod median_curve;
mod monomials;
mod one_dimension;
mod places;
mod price;
mod projector;
mod route;
mod slices;
mod subspace;
mod together;

pub use amortized::AmortizedMaxSliced;
pub use gromov::SlicedGromov;
pub use hcp::{Hcp, Subspaces};
pub use line::Line;
pub use max::MaxSliced;
pub use mean::Sliced;
pub use one_dimension::Wasserstein1d;
pub use price::ORDER;
pub use projector::{Family, Slicer};
pub use route::Curve;

/// Fewer numbers than this to sort or project are not worth waking a thread for.
const WORTH_THREADS: usize = 1 << 13;
