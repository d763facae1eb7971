//! The constants of exact transport that trade one kind of work for another. None changes the
//! optimum. Each group names the benchmark by which a change to it is judged.

// The shortlist and the penalty: `make campaign ROWS="dense assignments"`.

/// Slots of the shortlist for each source and each target.
pub const SLOTS: usize = 16;
/// In units of the list's slack: the first penalty, the one from which the whole cost is priced, and
/// the one past which it waits for pricing to end.
pub const FIRST_PENALTY: f64 = 4.0;
pub const PRICING_PENALTY: f64 = 16.0;
pub const LAST_DOUBLING: f64 = 1024.0;

// The guess from Sinkhorn: `make campaign ROWS=dense`.

/// Epsilon starts at a share of the cost's typical excess, and is divided by `COOLING` after a few
/// sweeps or at a rough marginal error.
pub const FIRST_EPSILON: f64 = 0.2;
pub const COOLING: f64 = 4.0;
pub const MAX_STAGES: usize = 10;
pub const STAGE_SWEEPS: u64 = 8;
pub const STAGE_ERROR: f64 = 0.03;
/// Annealing ends at this `Scaling::row_width`; from there pivots are cheaper than sweeps.
pub const NARROW: f64 = 0.7;

// Small problems: `make campaign ROWS="small_emd fgw"`.

/// A cost with no more entries is quicker to list whole than to choose from.
pub const SHORT: usize = 4096;
/// Small problems have a rough guess, and nothing to gain from staying near it.
pub const WHOLE_LIST_PENALTY: f64 = 64.0;

// From coarse to fine: `make campaign ROWS="grids large"`.

/// With fewer points on a side, a pass over the cost is as quick as a search.
pub const LEAST_SIDE: usize = 128;
/// Points of more columns take the whole cost.
pub const MAX_COLUMNS: usize = 3;
/// A side is not merged once it has this few points.
pub const COARSEST: usize = 48;
/// A guess from a coarser problem is good nearby, but far off from one region to another.
pub const LEVEL_PENALTY: f64 = 256.0;
