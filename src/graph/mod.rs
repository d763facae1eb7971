//! Structures and weights for the Gromov-Wasserstein methods, from a graph or from points.

mod builder;
mod edges;
mod heat;
mod laplacian;
mod paths;
mod sample;

pub use builder::{EdgeWeight, GraphBuilder, Representation};
pub use edges::undirected;

use crate::geometry::{Metric, Period};
use crate::input::{Kind, Matrix, Measure, SparseRows};
use crate::numeric::view;
use crate::plan::{Plan, Stored};
use crate::runtime::{Allocator, Buffer, Error, Limits, Result, Stream, Team, ThreadPool};
use crate::simd;
use faer::MatMut;
use std::fmt;

impl GraphBuilder {
    pub(crate) const LENGTH: Limits = Limits { min: 0.0, max: 1e150 };
    pub(crate) const NODES: Limits = Limits { min: 1.0, max: 1e9 };

    /// The adjacency matrix.
    pub fn new() -> Self {
        Self::default()
    }

    /// The matrix to make.
    #[must_use]
    pub fn representation(self, representation: Representation) -> Self {
        Self { representation, ..self }
    }

    /// The default takes the weights as given.
    #[must_use]
    pub fn edge_weight(self, edge_weight: EdgeWeight) -> Self {
        Self { edge_weight, ..self }
    }

    /// The other points that each point is joined with, in both directions. The default is 10.
    #[must_use]
    pub fn neighbors(self, neighbors: usize) -> Self {
        Self { neighbors, ..self }
    }

    /// The distance between points. The default is Euclidean.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// As `Options::period`.
    pub fn period<'a>(self, lengths: impl Into<Matrix<'a>>) -> Result<Self> {
        Ok(Self { period: Period::copy(lengths.into())?, ..self })
    }

    /// The t of the heat kernel. The default is 1.
    #[must_use]
    pub fn heat_time(self, heat_time: f64) -> Self {
        Self { heat_time, ..self }
    }

    /// Divides the Laplacian's rows and columns by the roots of the degrees. Off by default.
    #[must_use]
    pub fn normalized_laplacian(self, normalized_laplacian: bool) -> Self {
        Self { normalized_laplacian, ..self }
    }

    /// The length that stands in where there is no path. Without it, such a graph is refused.
    #[must_use]
    pub fn unreachable(self, length: f64) -> Self {
        Self { unreachable: Some(length), ..self }
    }

    /// Divides the structure by its largest magnitude. Off by default.
    #[must_use]
    pub fn rescale(self, rescale: bool) -> Self {
        Self { rescale, ..self }
    }

    /// Draws the edges among this many nodes, with the structure as a graphon: a node falls in a
    /// block by the weights, and two are joined with the chance that the entry of their blocks gives.
    #[must_use]
    pub fn sample(self, nodes: usize, seed: u64) -> Self {
        Self { nodes, seed, ..self }
    }

    /// Builds on the threads of `pool`, or else on this one.
    pub fn build(&self, measure: &Measure<'_>, pool: Option<&ThreadPool>) -> Result<Graph> {
        Team::unwatched(pool, |team| self.build_on((0, measure), "measure", team))
    }

    pub(crate) fn check(&self) -> Result<()> {
        Limits::COUNT.check("neighbors", self.neighbors as f64)?;
        Self::NODES.check("nodes", self.nodes.max(1) as f64)?;
        if self.nodes > 0 && self.edge_weight == EdgeWeight::Distance {
            return Err(Error::Option(text!(
                "option edge_weight is distance, but a sample has no points"
            )));
        }
        Self::LENGTH.check("heat_time", self.heat_time)?;
        Self::LENGTH.check("unreachable", self.unreachable.unwrap_or(0.0))
    }

    /// If `team` is stopped meanwhile, the graph is unfinished.
    pub(crate) fn build_on(
        &self,
        (number, measure): (usize, &Measure<'_>),
        name: &str,
        team: Team<'_>,
    ) -> Result<Graph> {
        self.check()?;
        let edges = match self.nodes {
            0 => self.find_edges(measure, name, team)?,
            nodes => sample::draw(measure, name, nodes, &mut Stream::new(self.seed, number), team)?,
        };
        let (len, mut degree_weights) = (edges.len(), Buffer::default());
        Allocator::allocating().reserve(&mut degree_weights, len)?;
        for (i, (k, weight)) in (0..len).flat_map(|i| edges.row(i).map(move |edge| (i, edge))) {
            [i, k].into_iter().for_each(|end| degree_weights[end] += weight);
        }
        let total = simd::active().total(&degree_weights);
        degree_weights.iter_mut().for_each(|degree| {
            *degree = if total > 0.0 { *degree / total } else { 1.0 / len as f64 }
        });
        let mut entries = match self.representation {
            _ if !total.is_finite() => {
                return Err(Error::Range(text!(
                    "the degrees of {name} overflow; scale the edges down"
                )));
            }
            _ if team.poll().is_some() => Entries::Sparse(edges),
            Representation::Adjacency => Entries::Sparse(edges),
            Representation::ShortestPaths => {
                Entries::Dense(paths::shortest(&edges, self.unreachable, name, team)?)
            }
            Representation::Laplacian => {
                Entries::Sparse(laplacian::of(&edges, self.normalized_laplacian, team)?)
            }
            Representation::HeatKernel => Entries::Dense(heat::kernel(
                &laplacian::of(&edges, self.normalized_laplacian, team)?,
                self.heat_time,
                team,
            )?),
        };
        if self.rescale {
            let (Entries::Sparse(SparseRows { values, .. }) | Entries::Dense(values)) =
                &mut entries;
            let largest = values.iter().fold(f64::MIN_POSITIVE, |largest, x| x.abs().max(largest));
            values.iter_mut().for_each(|x| *x /= largest);
        }
        Ok(Graph { entries, degree_weights })
    }
}

enum Entries {
    Sparse(SparseRows),
    Dense(Buffer<f64>),
}

/// A structure, and weights to go with it.
pub struct Graph {
    entries: Entries,
    degree_weights: Buffer<f64>,
}

impl Graph {
    /// For `Measure::structure`.
    pub fn structure(&self) -> Matrix<'_> {
        match &self.entries {
            Entries::Sparse(rows) => Matrix(Kind::Sparse(rows.as_input())),
            Entries::Dense(values) => {
                view(values, self.degree_weights.len(), self.degree_weights.len()).into()
            }
        }
    }

    /// Each node's share of the weight of the edges, in and out. Without edges they are uniform.
    pub fn degree_weights(&self) -> &[f64] {
        &self.degree_weights
    }

    /// Writes the structure into `out`, which has its shape.
    pub fn write_to(&self, out: MatMut<'_, f64>) -> Result<()> {
        self.readable().write_to(out)
    }

    pub(crate) fn readable(&self) -> Plan<'_> {
        let len = self.degree_weights.len();
        let stored = match &self.entries {
            Entries::Sparse(rows) => Stored::Rows(rows),
            Entries::Dense(values) => Stored::Dense(view(values, len, len)),
        };
        Plan { stored, size: (len, len), reads_whole: false, reader: Default::default() }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a graph of {} nodes", self.degree_weights.len())
    }
}
