//! The linear models of views, and their options.

use crate::runtime::{Limits, Result};
use crate::solver::{Epsilon, epsilon_builders};

/// Linear maps that bring views with different samples and columns into one space (Luo, Xu and
/// Carin). Each mapped view has a mean of 0 and the identity as its covariance. The maps are a local
/// minimum of a weighted sum of sliced values, W_2^2 along fixed directions.
#[derive(Clone, Debug, PartialEq)]
pub struct ViewModel {
    pub(crate) components: usize,
    pub(crate) references: usize,
    pub(crate) max_sliced: bool,
    pub(crate) is_hierarchical: bool,
    pub(crate) balanced: bool,
    pub(crate) epsilon: Epsilon,
}

impl Default for ViewModel {
    fn default() -> Self {
        Self {
            components: 2,
            references: 0,
            max_sliced: false,
            is_hierarchical: false,
            balanced: false,
            epsilon: Epsilon::default(),
        }
    }
}

impl ViewModel {
    pub(crate) const COMPONENTS: Limits = Limits { min: 1.0, max: 4096.0 };
    pub(crate) const REFERENCES: Limits = Limits { min: 0.0, max: 4096.0 };

    /// Sliced CCA: the mean over the pairs of views.
    pub fn cca() -> Self {
        Self::default()
    }

    /// Sliced GCCA: the mean from the views to one learned reference.
    pub fn gcca() -> Self {
        Self { references: 1, ..Self::default() }
    }

    /// Hierarchical transport: the value of `Sinkhorn` on the sliced values, from the views to this
    /// many learned references, or with 0, among the views.
    pub fn hierarchical(references: usize) -> Self {
        Self { references, is_hierarchical: true, ..Self::default() }
    }

    /// The dimension of the shared space. The default is 2.
    #[must_use]
    pub fn components(self, components: usize) -> Self {
        Self { components, ..self }
    }

    /// Takes the values of `MaxSliced` in place of those of `Sliced`. Off by default.
    #[must_use]
    pub fn max_sliced(self, max_sliced: bool) -> Self {
        Self { max_sliced, ..self }
    }

    /// In hierarchical transport, gives every reference an equal share of the views. Off by default.
    #[must_use]
    pub fn balanced(self, balanced: bool) -> Self {
        Self { balanced, ..self }
    }

    pub(super) fn has_free_shares(&self) -> bool {
        self.is_hierarchical && self.references > 0 && !self.balanced
    }

    epsilon_builders!(epsilon);

    pub(super) fn check_options(&self) -> Result<()> {
        Self::COMPONENTS.check("components", self.components as f64)?;
        Self::REFERENCES.check("references", self.references as f64)?;
        self.epsilon.check()
    }
}
