//! The options by which a graph is made.

use crate::geometry::{Metric, Period};

/// The matrix that stands for a graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Representation {
    /// The weights of the edges. It is sparse.
    #[default]
    Adjacency,
    /// The length of the shortest path from each node to each other.
    ShortestPaths,
    /// L = D - W, where W is the adjacency matrix averaged with its transpose. It is sparse.
    Laplacian,
    /// exp(-t L), where t is `heat_time`.
    HeatKernel,
}

/// The weight, or length, of an edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EdgeWeight {
    /// Its entry in the given matrix; between neighbouring points, 1.
    #[default]
    Given,
    /// 1.
    Unit,
    /// The distance between the points at its ends.
    Distance,
}

/// Makes a `Graph` from a measure. The edges are the entries of its structure that are not zero;
/// without a structure, they join each point and its nearest neighbours.
#[derive(Clone, Debug, PartialEq)]
pub struct GraphBuilder {
    pub(crate) representation: Representation,
    pub(crate) edge_weight: EdgeWeight,
    pub(crate) neighbors: usize,
    pub(crate) metric: Metric,
    pub(crate) period: Period,
    pub(crate) heat_time: f64,
    pub(crate) normalized_laplacian: bool,
    pub(crate) unreachable: Option<f64>,
    pub(crate) rescale: bool,
    /// The nodes of a graph that is drawn from a graphon, or 0.
    pub(crate) nodes: usize,
    pub(crate) seed: u64,
}

impl Default for GraphBuilder {
    fn default() -> Self {
        Self {
            representation: Representation::default(),
            edge_weight: EdgeWeight::default(),
            neighbors: 10,
            metric: Metric::default(),
            period: Period::OPEN,
            heat_time: 1.0,
            normalized_laplacian: false,
            unreachable: None,
            rescale: false,
            nodes: 0,
            seed: 0,
        }
    }
}
