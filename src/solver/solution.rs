//! The results of a solve.

use super::stored::StoredGradients;
use super::summary::Finished;
use super::{Duals, Gradient, Input, Parts, Summary};
use crate::distributed::Own;
use crate::input::Shape;
use crate::plan::{Factors, Plan, Stored};
use crate::runtime::{Reader, Status, Team};
use faer::MatRef;
use std::any::Any;
use std::fmt;

/// The results of a solve, borrowed from the solver. Those that the method does not give are `None`.
#[derive(Clone, Copy)]
pub struct Solution<'a> {
    pub(crate) summary: &'a Summary,
    pub(super) parts: Parts<'a>,
    pub(super) workspace: &'a (dyn Any + Sync),
    pub(super) size: (usize, usize),
    pub(super) reader: Reader<'a>,
    /// On ranks, the rows of `parts` that are results, and whether the target is distributed.
    pub(super) own: Option<(Own, bool)>,
}

impl<'a> Solution<'a> {
    /// The part that is this rank's own.
    pub(super) fn of_rank(self, kept: &'a StoredGradients, shape: Shape) -> Self {
        let (parts, size) =
            (Parts { derivatives: Some(kept), ..self.parts }, (kept.own[0].1, shape.whole().m));
        Self { parts, size, own: Some((kept.own, shape.is_ring())), ..self }
    }

    /// The workspace, if it is of this type and holds all its results. A method reads its own there.
    pub(crate) fn workspace<W: Any>(&self) -> Option<&'a W> {
        (self.workspace as &dyn Any)
            .downcast_ref()
            .filter(|_| self.summary.finished == Finished::All)
    }

    /// The first of a side's `len` rows that is a result, and how many are.
    fn rows(&self, side: usize, len: usize) -> (usize, usize) {
        self.own.map_or((0, len), |(own, _)| own[side])
    }

    /// Whether the result meets the tolerance, or why the solve stopped before that.
    pub fn status(&self) -> Status {
        self.summary.status
    }

    pub(crate) fn is_cut_short(&self) -> bool {
        self.summary.status.is_interruption()
    }

    /// The objective that the method minimises, with no root and no half. It is NaN if a cancellation
    /// or `time_limit` left no time for it.
    pub fn value(&self) -> f64 {
        self.summary.value
    }

    /// The value to the power 1 / `power`. It is finite even where the value overflows.
    pub fn distance(&self) -> Option<f64> {
        self.summary.distance
    }

    /// The sum of plan times cost.
    pub fn transport_cost(&self) -> Option<f64> {
        self.summary.transport_cost
    }

    /// The Gromov-Wasserstein sum at the plan, without its factor alpha.
    pub fn structure_cost(&self) -> Option<f64> {
        self.summary.structure_cost
    }

    /// The total of the plan, in the methods that may leave mass behind.
    pub fn mass(&self) -> Option<f64> {
        self.summary.mass
    }

    /// The value of `Badmm` or of a Gromov-Wasserstein method, plus its regulariser.
    pub fn regularized_value(&self) -> Option<f64> {
        self.summary.regularized_value
    }

    /// The column sums of a Gromov-Wasserstein plan, or the weights of the clusters of a partition.
    pub fn target_weights(&self) -> Option<&'a [f64]> {
        self.parts.target_weights
    }

    /// The L1 error of the plan's row and column sums, relative to the mass.
    pub fn marginal_error(&self) -> Option<f64> {
        self.summary.marginal_error
    }

    /// The objective of the plan minus the dual objective of the potentials.
    pub fn duality_gap(&self) -> Option<f64> {
        self.summary.duality_gap
    }

    /// The regularisation that was used.
    pub fn epsilon(&self) -> Option<f64> {
        self.summary.epsilon
    }

    /// Simplex pivots and augmenting paths, steps of an iterative method, or directions.
    pub fn iterations(&self) -> u64 {
        self.summary.iterations
    }

    /// Whether the solve began from the last one, or from given potentials.
    pub fn warm_started(&self) -> bool {
        self.summary.warm_started
    }

    /// The transport plan.
    pub fn plan(&self) -> Option<Plan<'a>> {
        let stored = match self.parts.plan? {
            Stored::Factored(_) if matches!(self.own, Some((_, true))) => return None,
            _ if self.size.0 == 0 => {
                Stored::Dense(MatRef::from_row_major_slice(&[], 0, self.size.1))
            }
            stored => stored,
        };
        Some(Plan {
            stored,
            size: self.size,
            reads_whole: self.parts.reads_whole,
            reader: self.reader,
        })
    }

    /// Q in a plan Q diag(1 / g) R' of low rank, with a row a source.
    pub fn source_factor(&self) -> Option<MatRef<'a, f64>> {
        self.factor(0)
    }

    /// R in that plan, with a row a target.
    pub fn target_factor(&self) -> Option<MatRef<'a, f64>> {
        self.factor(1)
    }

    /// g in that plan: the column sums of Q, and of R.
    pub fn factor_weights(&self) -> Option<&'a [f64]> {
        self.factors().map(|factors| &*factors.masses)
    }

    fn factor(&self, side: usize) -> Option<MatRef<'a, f64>> {
        let factor = self.factors()?.factor(side);
        let (first, len) = self.rows(side, factor.nrows());
        Some(factor.subrows(first, len))
    }

    fn factors(&self) -> Option<&'a Factors> {
        if let Stored::Factored(factors) = self.parts.plan? { Some(factors) } else { None }
    }

    /// The weights of the measure that a fit found.
    pub fn weights(&self) -> Option<&'a [f64]> {
        self.parts.weights
    }

    /// Its points, one a row. A Gaussian has one, its mean.
    pub fn points(&self) -> Option<MatRef<'a, f64>> {
        self.parts.points
    }

    /// The cluster of each graph, or in a partition or compression, of each node. For a
    /// hierarchical `ViewModel`, the group of each view.
    pub fn labels(&self) -> Option<&'a [usize]> {
        self.parts.labels
    }

    /// The objective of each graph against a `GraphModel`. It is NaN for those that an early stop left out.
    pub fn losses(&self) -> Option<&'a [f64]> {
        self.parts.losses
    }

    /// The objective after each round of a fit, or on each batch before its step.
    pub fn loss_history(&self) -> Option<&'a [f64]> {
        self.parts.loss_history
    }

    /// A row for each graph: its shares of the atoms or of the nodes of one, or its losses against the centres.
    pub fn embeddings(&self) -> Option<MatRef<'a, f64>> {
        self.parts.embeddings
    }

    /// A row for each graph: its shares of the atoms' node weights, if those are learned.
    pub fn weight_embeddings(&self) -> Option<MatRef<'a, f64>> {
        self.parts.weight_embeddings
    }

    /// The plan from the nodes of a graph to those of its model. A factorization has none. For an
    /// agent of `Decentralized`, that from its points to those of its partners.
    pub fn plan_of(&self, measure: usize) -> Option<MatRef<'a, f64>> {
        self.parts.lists?.plan(measure)
    }

    /// The dual potential f, one entry a source.
    pub fn source_potential(&self) -> Option<&'a [f64]> {
        self.potential(0)
    }

    /// The dual potential g, one entry a target.
    pub fn target_potential(&self) -> Option<&'a [f64]> {
        self.potential(1)
    }

    /// The points of a measure after the map of a `ViewModel`, or of a `BarycentricMap`.
    pub fn mapped(&self, measure: usize) -> Option<MatRef<'a, f64>> {
        self.parts.lists?.mapped(measure)
    }

    fn potential(&self, side: usize) -> Option<&'a [f64]> {
        let potential = self.potentials()?[side];
        let (first, len) = self.rows(side, potential.len());
        Some(&potential[first..][..len])
    }

    fn potentials(&self) -> Option<[&'a [f64]; 2]> {
        match self.parts.potentials? {
            Duals::Ready(potentials) => Some(potentials),
            Duals::OnDemand(space) => {
                Team::unwatched(self.reader.pool, |team| Ok(space.potentials(team))).ok()?
            }
        }
    }

    /// The derivative of the value by the source's points.
    pub fn source_gradient(&self) -> Option<Gradient<'a>> {
        self.gradient(Input::Points, 0)
    }

    /// The derivative of the value by the target's points.
    pub fn target_gradient(&self) -> Option<Gradient<'a>> {
        self.gradient(Input::Points, 1)
    }

    /// The derivative of the value by the source's weights.
    pub fn source_weight_gradient(&self) -> Option<Gradient<'a>> {
        self.gradient(Input::Weights, 0)
    }

    /// The derivative of the value by the target's weights.
    pub fn target_weight_gradient(&self) -> Option<Gradient<'a>> {
        self.gradient(Input::Weights, 1)
    }

    /// The derivative of the value by the source's structure.
    pub fn source_structure_gradient(&self) -> Option<Gradient<'a>> {
        self.gradient(Input::Structure, 0)
    }

    /// The derivative of the value by the target's structure.
    pub fn target_structure_gradient(&self) -> Option<Gradient<'a>> {
        self.gradient(Input::Structure, 1)
    }

    /// The derivative of the value by the source's features.
    pub fn source_feature_gradient(&self) -> Option<Gradient<'a>> {
        self.gradient(Input::Features, 0)
    }

    /// The derivative of the value by the target's features.
    pub fn target_feature_gradient(&self) -> Option<Gradient<'a>> {
        self.gradient(Input::Features, 1)
    }

    fn gradient(&self, input: Input, side: usize) -> Option<Gradient<'a>> {
        let derivatives = self.parts.derivatives?;
        let (size, balance) = (derivatives.size(input, side)?, derivatives.balance());
        let offset = if balance.is_normalized {
            derivatives.mean_derivative(self.value(), side)
        } else {
            0.0
        };
        let factor = balance.factors[side];
        Some(Gradient { derivatives, input, side, size, offset, factor, reader: self.reader })
    }

    /// The unit directions that the value was taken along, one a row.
    pub fn directions(&self) -> Option<MatRef<'a, f64>> {
        self.parts.directions
    }

    /// The best direction that a max-sliced method found.
    pub fn direction(&self) -> Option<&'a [f64]> {
        self.parts.direction
    }

    /// The value of each direction, or of each subspace.
    pub fn direction_values(&self) -> Option<&'a [f64]> {
        self.parts.direction_values
    }

    /// The Monte Carlo standard error of a value that is a mean over directions or drawn pairs.
    pub fn standard_error(&self) -> Option<f64> {
        self.summary.standard_error
    }

    /// An estimate of how far the value of `SparSink` lies from that of `Sinkhorn`.
    pub fn estimated_error(&self) -> Option<f64> {
        self.summary.estimated_error
    }
}

impl fmt::Debug for Solution<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary.fmt(f)
    }
}
