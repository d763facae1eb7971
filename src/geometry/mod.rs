//! Costs, points, grids and structures, and the passes that solvers make over them.

mod bands;
mod bounds;
mod cost;
mod derivatives;
mod excess;
mod hall;
mod hierarchy;
mod passes;
mod points;
mod potentials;
mod problem;
mod products;
mod radial;
mod sample;
mod scale;
mod separable;
mod shortlist;
mod structure;
mod truncation;
mod windows;

pub use bands::{BandSpace, Bands, Combine, MAX_BANDS, Scratch};
pub use bounds::{BoundingHierarchy, Query};
pub use cost::{Cost, Row};
pub use hall::{HallCertificate, too_little_moves};
pub use hierarchy::{BRANCHING, Cells, Hierarchy, MAX_LEVELS, extent};
pub use passes::{BlockVisitor, ByRows, Passes};
pub use points::{Clouds, Ground, Metric};
pub use potentials::{Potentials, Start, offsets};
pub use problem::{Problem, ProblemSpace};
pub use sample::{Layout, Sample};
pub use scale::{Block, CostScale, or_one};
pub use separable::{Separable, Stages};
pub use shortlist::{BandLists, List, Shortlist};
pub use structure::Structure;
pub use truncation::{MAX_TRUNCATED_DIMENSION, QUERIES, margin_for};
