//! What every solver runs on: errors, workspace, threads, ranks, progress and stopping.

#[macro_use]
mod heap;

mod affinity;
mod communicator;
mod error;
mod limits;
mod linalg;
mod link;
mod machine;
mod memory;
mod pool;
mod random;
mod ranks;
mod sum;
mod team;
mod watch;

pub use communicator::{Communicator, Reduction};
pub use error::{Error, Result, Status};
pub use heap::{Arc, boxed, counted, format_softly, grow, lack_of, push};
pub use limits::Limits;
#[cfg(test)]
pub use limits::Short;
pub use linalg::{
    Decomposer, multiply, multiply_add, multiply_add_shared, multiply_shared, product_signature,
    reserve_products, view, view_mut,
};
pub use link::Peers;
pub use machine::{usable_memory, with_variable};
pub use memory::{Allocator, Buffer};
pub use pool::{THREADS, ThreadPool, default_threads, resolve_threads};
pub use random::Stream;
pub use ranks::Ranks;
pub use sum::{Sum, sum};
pub use team::{Reader, Team, lock};
pub use watch::{CancelToken, Progress, ProgressCallback, Watch};
