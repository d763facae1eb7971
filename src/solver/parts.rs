//! The array results that methods share. A result of one method alone is read by `Solution::workspace`.

use super::gradient::{Derivatives, Linear};
use crate::plan::Stored;
use crate::runtime::Team;
use faer::MatRef;

#[derive(Clone, Copy)]
pub enum Duals<'a> {
    Ready([&'a [f64]; 2]),
    OnDemand(&'a dyn FindsPotentials),
}

/// A workspace whose potentials are not needed for its value.
pub trait FindsPotentials: Sync {
    fn potentials(&self, team: Team<'_>) -> Option<[&[f64]; 2]>;
}

/// A workspace with results for each measure of a collection.
pub trait Lists: Sync {
    fn plan(&self, _measure: usize) -> Option<MatRef<'_, f64>> {
        None
    }

    fn mapped(&self, _measure: usize) -> Option<MatRef<'_, f64>> {
        None
    }
}

/// The array results of a solve.
#[derive(Clone, Copy, Default)]
pub struct Parts<'a> {
    pub plan: Option<Stored<'a>>,
    /// Whether the plan stands for a dense one that would have fitted. The route then changes no result's type.
    pub reads_whole: bool,
    pub potentials: Option<Duals<'a>>,
    pub derivatives: Option<&'a dyn Derivatives>,
    pub weights: Option<&'a [f64]>,
    pub points: Option<MatRef<'a, f64>>,
    pub directions: Option<MatRef<'a, f64>>,
    pub direction: Option<&'a [f64]>,
    pub direction_values: Option<&'a [f64]>,
    pub target_weights: Option<&'a [f64]>,
    pub labels: Option<&'a [usize]>,
    pub losses: Option<&'a [f64]>,
    pub loss_history: Option<&'a [f64]>,
    pub embeddings: Option<MatRef<'a, f64>>,
    pub weight_embeddings: Option<MatRef<'a, f64>>,
    pub lists: Option<&'a dyn Lists>,
}

impl<'a> Parts<'a> {
    pub fn linear(space: &'a impl Linear, potentials: [&'a [f64]; 2]) -> Self {
        let potentials = Some(Duals::Ready(potentials));
        Self { plan: space.plan(), potentials, derivatives: Some(space), ..Self::default() }
    }
}
