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
/// With more noise than this, in the mean or at any one point, matrix-free sweeps stay in f64.
pub const MAX_NOISE: f64 = 1e-3;
pub const MAX_POINT_NOISE: f64 = 1.0;
/// From this many columns on, they take their costs from a product in f64 too.
pub const WORTH_PRODUCTS: usize = 6;
/// Grids with more pairs go by axes.
pub const LEAST_GRID_PAIRS: usize = 1 << 18;
/// The passes by axes and by points round a cost otherwise than its reader does. They serve while
/// the last bit of the largest cost, over epsilon, is within this many tolerances.
pub const ROUNDING: f64 = 100.0;

// The truncated kernel: `make bench SUITES=large_sinkhorn`.

/// Clouds of fewer pairs are solved by all of them, and from no coarser copy.
pub const LEAST_TRUNCATED_PAIRS: usize = 1 << 21;
/// A row's search costs as much as this many of its panels, and a panel as much as `PANEL_PRICES` of
/// one in a whole row, computed or stored. Grids whose rows have up to `GRID_PANELS` take single entries from that kernel.
pub const SEARCH_PANELS: f64 = 15.0;
pub const PANEL_PRICES: [f64; 2] = [2.5, 5.0];
pub const GRID_PANELS: f64 = 80.0;
/// Grids whose typical excess is below this many epsilons go by axes, without a look at their rows.
pub const SHARP_GRID: f64 = 200.0;
/// Past this many pairs, squared distances in up to `CHEAP_COLUMNS` are quicker to compute than to read.
pub const MOST_STORED_PAIRS: usize = crate::plan::MOST_READ_WHOLE;
pub const CHEAP_COLUMNS: usize = 8;
/// The entries of a usual row, by which its threads are dealt their work.
pub const TRUNCATED_ENTRIES: usize = 512;
/// The share of the tolerance that is set aside for the entries that are left out.
pub const LEFT_OUT: f64 = 0.1;
/// Passes before the last leave out the entries that are exp(this) times below the tolerance.
pub const ROUGH_MARGIN: f64 = 4.0;
/// A column below this share of the mean is sought as if it had that much.
pub const LIGHT: f64 = 0.05;
/// A factor from a truncated kernel costs about this many steps.
pub const TRUNCATED_WINDOW: u64 = 16;

// Devices: `make bench-device`.

/// The error that sweeps reach whose exponentials alone are in f32.
pub const MIXED_ERROR: f64 = 1e-6;
/// The host factors the Hessian. That costs a step of the device for each so many pairs, up to this many.
pub const DEVICE_PAIRS: u64 = 1 << 16;
pub const MAX_DEVICE_WINDOW: u64 = 512;

// A measure against itself: `make bench-train`.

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
/// A start on trial must reach each of these errors, so many steps after its own allowance.
pub const TRIAL_ERRORS: [(u64, f64); 2] = [(0, 1e-3), (80, 1e-5)];
/// The stages to go back when the potentials drift.
pub const REHEAT: i32 = 3;
