//! Measures and costs: the views that callers hold, and the passes that solvers make over them.

mod bands;
mod boxes;
mod compressed;
mod cost;
mod derivatives;
mod digest;
mod distribute;
mod excess;
mod hall;
mod kmeans;
mod matrix;
mod measure;
mod part;
mod points;
mod potentials;
mod problem;
mod products;
mod ring;
mod sample;
mod scale;
mod select;
mod separable;
mod shortlist;
mod sites;
mod sort;
mod structure;
mod weights;

pub use bands::{BandSpace, Bands, Combine, MAX_BANDS, Scratch};
pub use boxes::{Boxes, Query};
pub use compressed::{Compressed, Indices, Pattern, SparseRows, Values};
pub use cost::{Cost, Row};
pub use digest::Digest;
pub use distribute::sort_plain;
pub use hall::{HallCertificate, too_little_moves};
pub use kmeans::KMeans;
pub use matrix::read_dense;
pub use matrix::{CostBlocks, Grid, Kind, Matrix};
pub use measure::{Inputs, Measure, SIDES, Shape, check_count};
pub use part::{Part, RankSizes};
pub use points::{Clouds, Ground, Metric};
pub use potentials::{Potentials, Start, offsets};
pub use problem::{Problem, ProblemSpace};
pub use ring::{NEAR, Ring, Visit};
pub use sample::{Layout, Sample, into_panel};
pub use scale::{Block, CostScale, or_one};
pub use select::{fill_least, least_at, select_least};
pub use separable::{GridSize, Separable, Stages};
pub use shortlist::{BandLists, List, Shortlist};
pub use sites::{AXES, KIN, Site};
pub use sort::{Word, index_of, sort_values};
pub use structure::{Form, Structure};
pub use weights::{
    Balance, Totals, Weights, check_mass, heaviest, read_masses, read_weights, totals_agree,
};
