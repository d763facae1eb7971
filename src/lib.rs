//! Optimal transport for native code.
//!
//! ```
//! use kantor::{Emd, Measure, Options, Solver, Status};
//!
//! let (x, y) = ([0.0, 1.0, 2.0], [0.5, 1.5, 2.5]);
//! let (source, target) = (Measure::new().points(&x[..]), Measure::new().points(&y[..]));
//! let mut solver = Solver::new(Emd::new(), Options::new())?;
//! let solution = solver.solve(&source, &target, None)?;
//! assert_eq!(solution.status(), Status::Solved);
//! assert!((solution.value() - 0.25).abs() < 1e-15);
//! # Ok::<(), kantor::Error>(())
//! ```

// In layer order: a module imports only from those above it.
#[macro_use]
mod runtime;

mod simd;

mod numeric;

mod input;

mod geometry;

mod device;

mod distributed;

mod plan;

mod solver;

mod sweeps;

mod exact;

mod entropic;

mod gaussian;

mod sparse;

mod lowrank;

mod sliced;

mod gromov;

mod barycenter;

mod graph;

mod learn;

mod multiview;

mod adapt;

mod decentralized;

mod ffi;

pub use adapt::{BarycentricMap, SinkhornLpl1};
pub use barycenter::{
    Barycenter, Barycenter1d, FreeBarycenter, GaussianBarycenter, Interpolation, SlicedBarycenter,
};
pub use decentralized::Decentralized;
pub use device::Device;
pub use entropic::{
    Badmm, Conditional, Precision, Proximal, Regularizer, Sinkhorn, SinkhornDivergence,
    SinkhornEnergy, Stochastic,
};
pub use exact::Emd;
pub use faer;
pub use gaussian::Gaussian;
pub use geometry::Metric;
pub use graph::{EdgeWeight, Graph, GraphBuilder, Representation};
pub use gromov::{Gromov, GromovAlgorithm, GromovStart, Loss};
pub use input::{CostBlocks, Matrix, Measure};
pub use learn::{Atoms, GraphModel, Hold, Partition, PartitionMatrix};
pub use lowrank::{LowRank, LowRankStart};
pub use multiview::{KernelFusion, ViewModel};
pub use plan::Plan;
pub use runtime::{
    CancelToken, Communicator, Error, Phase, Progress, Reduction, Report, Status, ThreadPool,
};
pub use sliced::{
    AmortizedMaxSliced, Curve, Hcp, MaxSliced, Sliced, SlicedGromov, Subspaces, Wasserstein1d,
};
pub use solver::{Gradient, Method, Model, Options, Pairwise, SavedModel, Solution, Solver};
pub use sparse::{Quadratic, Sampling, SparSink};
