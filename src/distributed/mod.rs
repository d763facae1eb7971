//! What ranks do together beyond sums: agreeing on their inputs, and passing points round a ring.

mod digest;
mod ring;
mod shares;

pub use digest::{Digest, check_products};
pub use ring::{NEAR, Ring, Visit};
pub use shares::{Distribution, Own, Shares};
