//! What callers pass: matrix views, measures, weights and marginal constraints.

mod compressed;
mod marginals;
mod matrix;
mod measure;
mod shape;
mod weights;

pub use compressed::{Compressed, Indices, Pattern, SparseRows, Values};
pub use marginals::{Marginal, Marginals};
pub use matrix::{CostBlocks, Grid, Kind, Matrix, read_dense};
pub use measure::{Inputs, Measure, SIDES, check_count};
pub use shape::{Form, GridSize, RankSizes, Shape};
pub use weights::{Balance, Weights, heaviest, read_masses, read_weights, totals_agree};
