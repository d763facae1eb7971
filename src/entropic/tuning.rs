//! The constants of Sinkhorn's starts and terms. None decides what status 0 means. Each group names the
//! benchmark by which a change to it is judged.

// The start from coarser copies: `make bench SUITES=large_sinkhorn`.

/// The coarsest copy has at most this many cells a side.
pub const COARSEST: usize = 256;
/// A level's epsilon is the cost of this many times the variance of its cells. Once that is below
/// `UNRESOLVED` times the final epsilon, finer levels would add nothing.
pub const BLUR: f64 = 2.0;
pub const UNRESOLVED: f64 = 0.05;
/// A level begins at about the coarser one's epsilon over this.
pub const STEP_DOWN: f64 = 3.0;
/// A level ends at this marginal error, or after so many steps.
pub const LEVEL_ERROR: f64 = 1e-3;
pub const LEVEL_STEPS: u64 = 200;
/// The steps that a warm start is allowed, and those if the last cold solve had far outliers.
pub const WARM_STEPS: [u64; 2] = [64, 12];

// The start from exact transport: `make bench SUITES=cliffs`, and `make campaign ROWS="sinkhorn entropic_gw"`.

/// Exact transport costs about this many steps over all pairs. A solve that is still far off by then
/// begins again from its potential.
pub const STEPS_BEFORE_EXACT: u64 = 128;
/// With fewer pairs, annealing is left to cover the way alone.
pub const LEAST_EXACT: usize = 1 << 12;

// Few sources: `make bench SUITES=cliffs`.

/// With this many targets for each source, and `LEAST_LOPSIDED` in all, the transposed problem gives the start.
pub const LOPSIDED: usize = 64;
pub const LEAST_LOPSIDED: usize = 4096;

// Small terms of a divergence: `make bench-train`.

/// Points of this many columns cost more to compare than a pair costs to keep in cache.
pub const WORTH_CACHING: usize = 8;
pub const CACHED_BYTES: f64 = (1 << 21) as f64;
