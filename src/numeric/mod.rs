//! Numerical building blocks that know nothing of transport.

mod adam;
mod anderson;
mod kmeans;
mod laplacian;
mod lbfgs;
mod linalg;
mod orthonormal;
mod sample_sort;
mod select;
mod simplex_qp;
mod sort;
mod subspace;

pub use adam::Adam;
pub use anderson::Anderson;
pub use kmeans::KMeans;
pub use laplacian::{DualPoint, Entries, LaplacianSolver};
pub use lbfgs::{Lbfgs, Verdict};
pub use linalg::{
    Decomposer, multiply, multiply_add, multiply_add_shared, multiply_shared, product_signature,
    view, view_mut,
};
pub use orthonormal::{normalise, orthonormalise, remove_component};
pub use sample_sort::sort_plain;
pub use select::{fill_least, least_at, select_least};
pub use simplex_qp::{MAX_CUTS, best_share, exchange_weights, minimise_on_simplex};
pub use sort::{Word, index_of, sort_values};
pub use subspace::Subspace;
