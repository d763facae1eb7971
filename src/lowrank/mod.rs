//! Plans of low rank, T = Q diag(1 / g) R' (Scetbon, Cuturi and Peyré).

mod blocks;
mod cost;
mod descent;
mod landmarks;
mod method;
mod objective;
mod projection;
mod settings;
mod start;
mod step;
mod unbalanced;

pub use blocks::product;
pub use cost::{LinearCost, Terms};
pub use descent::Descent;
pub use method::LowRank;
pub use objective::Objective;
pub use settings::{LowRankStart, Settings};
