//! Measures and costs: the views that callers hold, and the passes that solvers make over them.

mod bands;
mod blockers;
mod compressed;
mod cost;
mod matrix;
mod measure;
mod points;
mod potentials;
mod problem;
mod scale;
mod select;
mod shortlist;

mod weights;

pub use bands::{Bands, Combine, Scratch};
pub use blockers::Blockers;
pub use compressed::{Compressed, Indices, Pattern, Values};
pub use cost::Row;
pub use matrix::{CostBlocks, Grid, Kind, Matrix};
pub use measure::{Inputs, Measure, Shape};
pub use points::{Ground, Metric};
pub use potentials::{Potentials, Start, offsets};
pub use problem::{Problem, ProblemSpace};
pub use select::select_least;
pub use shortlist::{List, Shortlist};
pub use weights::totals_agree;
