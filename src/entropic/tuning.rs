//! The constants of Sinkhorn that trade one kind of work for another. None decides what status 0
//! means. Each group names the benchmark by which a change to it is judged.

// Annealing: `make campaign ROWS="sinkhorn matrix_free"`.

/// Annealing starts near this share of the cost's typical excess, and divides epsilon by `COOLING`
/// each time the error is down to `STAGE_ERROR`.
pub const FIRST_EPSILON: f64 = 0.3;
pub const COOLING: f64 = 4.0;
pub const STAGE_ERROR: f64 = 0.01;
/// A start that is further off than this is dropped for annealing.
pub const USELESS_START: f64 = 0.7;

// The preconditioner: `make campaign ROWS="sinkhorn entropic_gw"`, and for grids `make bench SUITES=family`.

/// If this many steps cut the error by less than `GOOD_PROGRESS`, the Hessian is factored.
pub const WINDOW: u64 = 8;
pub const GOOD_PROGRESS: f64 = 0.2;
/// Past this many steps, a new factor is worth less than the history that it discards, and a first
/// one is tried however wide the rows.
pub const LONG_RUN: u64 = 64;
/// A factor of entries that hold less of the plan's mass costs more steps than it saves.
pub const NARROW_SHARE: f64 = 0.9;
/// On a grid, a factor costs a step for each so many points.
pub const GRID_POINTS: u64 = 64;

// Kernels and precision: `make campaign ROWS="sinkhorn matrix_free small_sinkhorn"`.

/// Larger kernels are swept in f32 until the error nears what that rounding leaves. It leaves more
/// where each sweep rounds anew.
pub const WORTH_SINGLE: usize = 1 << 15;
pub const STORED_SINGLE_ERROR: f64 = 1e-7;
pub const ONLINE_SINGLE_ERROR: f64 = 1e-5;
/// Grids with more pairs go by axes.
pub const LEAST_GRID_PAIRS: usize = 1 << 18;
/// The passes by axes and by points round a cost otherwise than its reader does. They serve while
/// the last bit of the largest cost, over epsilon, is within this many tolerances.
pub const ROUNDING: f64 = 100.0;

// Small terms of a divergence: `make bench-train`.

/// Points of this many columns cost more to compare than a pair costs to keep in cache.
pub const WORTH_KEEPING: usize = 8;
pub const MAX_KEPT: usize = 1 << 18;
/// In one process, a measure against itself takes this many symmetric steps at each epsilon. They
/// settle the points that are tied to no others, which later steps could not tell from settled.
pub const SYMMETRIC_STEPS: u64 = 2;

// Partial mass and stochastic steps: `make bench SUITES=family`.

/// The proximal term over epsilon, and so about the factor by which each move of the prior cuts its error.
pub const PROXIMITY: f64 = 0.1;
/// A prior is moved each time the error has fallen by this factor.
pub const PRIOR_PROGRESS: f64 = 0.1;
/// If a window cuts the error by less than this, stochastic steps give way to those of the whole cost.
pub const SAMPLED_PROGRESS: f64 = 0.5;

// Stalls: the share of problems that `make soak` certifies.

/// Steps without a better error that count as a stall, far from and near to rounding error.
pub const PATIENCE: u64 = 1000;
pub const PATIENCE_AT_ROUNDING: u64 = 20;
/// The dual's gain over the error is how far, in epsilons, the misplaced mass has been pulled.
/// If it goes this far and the error has not halved, it has a long way to go: cooling by one stage
/// alone can pull a light group half as far.
pub const DRIFT: f64 = 150.0;
/// So has a prior that moves this often without cutting the error by a tenth.
pub const IDLE_MOVES: u32 = 32;
/// The stages to go back when the potentials drift.
pub const REHEAT: i32 = 3;
