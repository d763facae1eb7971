//! Sinkhorn's iteration and its kernels, for the entropic methods and for the start of exact transport.

mod anneal;
mod backup;
mod conclusion;
mod hessian;
mod iteration;
mod kernel;
mod monitor;
mod preconditioner;
mod prior;
mod prox;
mod relaxation;
mod sampler;
mod scaling;
mod schedule;
mod stepper;
mod tuning;

pub use anneal::{Ends, HOTTEST};
pub use backup::Backup;
pub use conclusion::conclude;
pub use iteration::{Goal, Iteration};
pub use kernel::{Accuracy, Kernels, Online, may_truncate};
pub use preconditioner::Preconditioner;
pub use prior::MAX_LAG;
pub use sampler::Sampler;
pub use scaling::{Scaling, ScalingSpace};
pub use schedule::{Outcome, Schedule};
pub use tuning::{COOLING, WORTH_SINGLE};
