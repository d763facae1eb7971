//! The results of a solve.

use super::{Parts, Summary};
use crate::plan::Plan;
use crate::runtime::{Status, ThreadPool};
use std::fmt;

/// The results of a solve, borrowed from the solver. Those that the method does not give are `None`.
#[derive(Clone, Copy)]
pub struct Solution<'a> {
    pub(super) summary: &'a Summary,
    pub(super) parts: Parts<'a>,
    pub(super) size: (usize, usize),
    pub(super) pool: &'a ThreadPool,
}

impl<'a> Solution<'a> {
    /// Whether the result meets the tolerance, or why the solve stopped before that.
    pub fn status(&self) -> Status {
        self.summary.status
    }

    /// The objective that the method minimises, with no root and no half.
    pub fn value(&self) -> f64 {
        self.summary.value
    }

    /// The value to the power 1 / `power`, for exact transport between points.
    pub fn distance(&self) -> Option<f64> {
        self.summary.distance
    }

    /// The sum of plan times cost.
    pub fn transport_cost(&self) -> Option<f64> {
        self.summary.transport_cost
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

    /// Simplex pivots and augmenting paths, or steps of an iterative method.
    pub fn iterations(&self) -> u64 {
        self.summary.iterations
    }

    /// Whether the solve began from the last one, or from given potentials.
    pub fn warm_started(&self) -> bool {
        self.summary.warm_started
    }

    /// The transport plan.
    pub fn plan(&self) -> Option<Plan<'a>> {
        self.parts.plan.map(|stored| Plan { stored, size: self.size, pool: self.pool })
    }

    /// The dual potential f, one entry a source.
    pub fn source_potential(&self) -> Option<&'a [f64]> {
        self.parts.potentials.map(|[f, _]| f)
    }

    /// The dual potential g, one entry a target.
    pub fn target_potential(&self) -> Option<&'a [f64]> {
        self.parts.potentials.map(|[_, g]| g)
    }
}

impl fmt::Debug for Solution<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary.fmt(f)
    }
}
