//! Exact transport among points that lie near few dimensions, from coarse to fine.
//!
//! Each level splits the plan of the one above it, improves it in patches, and then as a whole. So the
//! plan is feasible throughout. Rows are searched through boxes, so no pass reads the whole cost.

mod descent;
mod dual;
mod iterate;
mod partition;
mod patch;
mod pyramid;
mod results;
mod sweep;

pub use descent::Multiscale;
