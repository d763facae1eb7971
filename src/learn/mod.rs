//! Models of graphs that stand on Gromov-Wasserstein: barycenters, dictionaries, graphons and partitions.

mod atoms;
mod attempt;
mod batches;
mod centres;
mod clustering;
mod clusters;
mod completion;
mod factorization;
mod graphon;
mod grouping;
mod lanes;
mod learned;
mod member;
mod method;
mod options;
mod partition;
mod seeds;
mod storing;
mod survey;
mod unmixing;

pub use atoms::Atoms;
pub use options::{GraphModel, Hold};
pub use partition::{Partition, PartitionMatrix};
pub use storing::Loaded;
