//! The options of the method `sinkhorn`.

use crate::input::Marginals;
use crate::solver::{Epsilon, epsilon_builders};

/// The type that the n x m kernel is stored in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// 8 bytes an entry.
    #[default]
    Double,
    /// 4 bytes an entry. Entries of the plan are then right to about 1e-6 of their size; sums are
    /// still taken in double, so any tolerance can be met.
    Single,
}

/// Entropic transport: minimises <T, C> + epsilon KL(T, a b'). It is stable at any epsilon.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sinkhorn {
    pub(crate) epsilon: Epsilon,
    pub(crate) precision: Precision,
    pub(crate) marginals: Marginals,
}

impl Sinkhorn {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(epsilon);

    /// The type that the kernel is stored in. The default is double.
    #[must_use]
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Unbalanced transport: adds `source` KL(T 1, a) + `target` KL(T' 1, b) in place of the
    /// constraints. An infinite penalty, the default, keeps its constraint.
    #[must_use]
    pub fn penalties(self, source: f64, target: f64) -> Self {
        Self {
            marginals: Marginals {
                source_penalty: source,
                target_penalty: target,
                ..self.marginals
            },
            ..self
        }
    }

    /// Partial transport: moves only this mass, and no more than its weight from or to a point.
    #[must_use]
    pub fn mass(self, mass: f64) -> Self {
        Self { marginals: Marginals { mass: Some(mass), ..self.marginals }, ..self }
    }

    /// What `relative_epsilon` multiplies. Past a penalty, the entropy would decide how much mass moves.
    pub(crate) fn limit_scale(&self, of_cost: f64) -> f64 {
        of_cost.min(self.marginals.least_penalty())
    }
}
