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
/// In rows that never narrow, entries within so many epsilons of the least count as tied.
pub const TIED: f64 = 4.0;

// Few rows or columns: `make bench SUITES=cliffs`.

/// A cost with one side so many times the other takes at least so many stages.
pub const LOPSIDED: usize = 32;
pub const LOPSIDED_STAGES: usize = 5;

// Small problems: `make campaign ROWS="small_emd fgw"`.

/// A cost with no more entries is quicker to list whole than to choose from.
pub const SHORT: usize = 4096;
/// Small problems have a rough guess, and nothing to gain from staying near it.
pub const WHOLE_LIST_PENALTY: f64 = 64.0;

// From coarse to fine: `make campaign ROWS=grids`.

/// With fewer pairs, a pass over the cost is as quick as a search.
pub const LEAST_PAIRS: usize = 128 * 128;
/// Points of more than a few columns take the whole cost, unless there are so many pairs, no more
/// columns than the most, and the points lie near so few dimensions.
pub const FEW_COLUMNS: usize = 3;
pub const MANY_PAIRS: usize = 2000 * 2000;
pub const MAX_COLUMNS: usize = 64;
pub const MAX_DIMENSION: f64 = 4.5;
/// The first level that is solved has no more cells a side.
pub const COARSEST: usize = 48;
/// A guess among points is good nearby, but far off from one region to another.
pub const LEVEL_PENALTY: f64 = 256.0;

// Pivots in large trees: `make bench SUITES=large_emd`.

/// With this many points, potentials are centred on their median and allowed more rounding.
pub const LARGE_TREE: usize = 512;
/// With this many, they go by blocks, and the search by candidates.
pub const BLOCKED_TREE: usize = 2500;
/// The least nodes of a block, over the root of the number of all.
pub const BLOCK_SIZE: f64 = 0.25;
/// Blocks are cut anew once their shifts have cost so many passes over the nodes.
pub const BLOCK_PASSES: usize = 8;
/// Candidates for each point. They are chosen anew after so many passes' worth of the shortlist.
pub const CANDIDATES: f64 = 0.5;
pub const CANDIDATE_PASSES: usize = 3;
/// An entering arc is the best of so many candidates, for the root of their number and for each node
/// that a pivot visits.
pub const SEARCH_BY_LIST: f64 = 0.3;
pub const SEARCH_BY_PIVOT: f64 = 0.3;
/// A subtree of more nodes is not searched to show that a pivot moves nothing.
pub const SMALL_SUBTREE: usize = 128;

// Patches: `make bench SUITES=large_emd`.

/// The slots for each point where a plan is at hand, and with it a close guess.
pub const PLANTED_SLOTS: usize = 8;
/// Patches grow by this factor from one sweep to the next, and the first have at least so many points.
pub const PATCH_GROWTH: usize = 6;
pub const LEAST_PATCH: usize = 600;
/// The passes that price a patch, and a coarse level as a whole. Neither need be optimal.
pub const PATCH_PRICINGS: usize = 1;
pub const LEVEL_PRICINGS: usize = 12;
/// With a loose tolerance, the largest patches get so many more sweeps before the whole level is solved.
pub const FURTHER_SWEEPS: usize = 2;
/// No bound is sought after a sweep that gains so many times the gap that is allowed.
pub const HOPELESS_GAIN: f64 = 8.0;
/// With a loose tolerance, a coarse level ends once its own gap is this share of what its cells blur, kept
/// within these multiples of the tolerance.
pub const LEVEL_GAP: f64 = 0.25;
pub const LEVEL_GAPS: [f64; 2] = [0.5, 2.0];
/// A level whose blur is at most this share of the tolerance aims to end the solve. It leaves so many
/// times its blur for the way down to the points.
pub const SHARP: f64 = 0.7;
pub const BLUR_GAP: f64 = 1.2;
/// A coarse level with no more cells is solved even after a stop.
pub const UNSTOPPED: usize = 600;
/// With so many points, a lower bound is kept ready for a stop, since its pass outlasts a usual grace time.
pub const SLOW_BOUND: usize = 50_000;

// Warm starts: `make bench SUITES=cliffs`.

/// A guess is dropped if targets with this share of the mass are on no source's list.
pub const UNLISTED: f64 = 0.25;
/// Among points, it is also dropped after so many pivots for each point of the longer side, and of the shorter.
pub const WARM_PIVOTS: [f64; 2] = [0.1, 6.0];

// Prices: `make bench SUITES=overlap`.

/// The room for useful pairs, for each point. With so many pairs in all, boxes find them.
pub const USEFUL_PAIRS: usize = 64;
pub const SEARCHED_PAIRS: usize = 1 << 21;
