//! The constants of the search that trade its time for the quality of its optimum. Each group names
//! the benchmark by which a change to it is judged.

// Rival starts: `make bench SUITES="planted alignment"` and `make campaign ROWS="gw entropic_gw"`.

/// Rival starts are compared after this many entries' worth of steps, and at least `LEAST_TRIAL`.
pub const TRIAL_ENTRIES: usize = 1 << 18;
pub const LEAST_TRIAL: usize = 2;
/// Where clusters explain this share of the structures, soft steps add nothing to the coarse start.
pub const EXPLAINED: f64 = 0.8;
/// Entropy alone may raise the objective of a plan to this multiple of a vertex's.
pub const BLURRED: f64 = 2.0;

// Tiny problems: `make campaign ROWS="fgw srgw"`.

/// A tiny problem gets this over its entries squared in random vertices, up to `MOST_VERTICES`:
/// fewer where features or a model help the search, and more otherwise.
pub const VERTEX_WORK: [usize; 2] = [30_000, 500_000];
pub const MOST_VERTICES: usize = 32;

// Regular graphs: `make bench SUITES=relabelling`.

/// The further starts that leave a stationary product plan: a spectral one, and then random ones.
pub const ESCAPES: usize = 8;
