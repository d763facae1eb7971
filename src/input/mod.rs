//! What callers pass: matrix views, measures, weights and marginal constraints.

mod compressed;
mod marginals;
mod matrix;
mod measure;
mod penalties;
mod shape;
mod weights;

pub use compressed::{Compressed, Indices, Pattern, SparseRows, Values};
pub use marginals::{Marginal, Marginals, Padding, check_mass};
pub use matrix::{CostBlocks, Grid, Kind, Matrix, read_dense};
pub use measure::{Inputs, Measure, SIDES, check_count};
pub use penalties::{Penalties, shape_divergence};
pub use shape::{Form, GridSize, RankSizes, Shape};
pub use weights::{
    Balance, Weights, heaviest, read_masses, read_prices, read_side_prices, read_weights,
    totals_agree,
};
