//! The method `sinkhorn`: its options, and the choice between a stored kernel and none.

use super::prox::Marginal;
use super::solve::Workspace;
use crate::distributed::Distribution;
use crate::geometry::{CostScale, Problem};
use crate::input::{Inputs, Shape, Totals, check_mass};
use crate::runtime::{Allocator, Error, Limits, Result, Team};
use crate::solver::{
    Algorithm, Call, Epsilon, Method, Options, Parts, Solves, Solving, Summary, epsilon_builders,
    epsilon_hooks,
};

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
#[derive(Clone, Debug, PartialEq)]
pub struct Sinkhorn {
    pub(crate) epsilon: Epsilon,
    pub(crate) precision: Precision,
    pub(crate) source_penalty: f64,
    pub(crate) target_penalty: f64,
    pub(crate) mass: Option<f64>,
}

impl Default for Sinkhorn {
    fn default() -> Self {
        Self {
            epsilon: Epsilon::default(),
            precision: Precision::Double,
            source_penalty: f64::INFINITY,
            target_penalty: f64::INFINITY,
            mass: None,
        }
    }
}

impl Sinkhorn {
    pub(crate) const PENALTY: Limits = Limits { min: 1e-300, max: f64::INFINITY };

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
        Self { source_penalty: source, target_penalty: target, ..self }
    }

    /// Partial transport: moves only this mass, and no more than its weight from or to a point.
    #[must_use]
    pub fn mass(self, mass: f64) -> Self {
        Self { mass: Some(mass), ..self }
    }

    pub(crate) fn is_unbalanced(&self) -> bool {
        self.source_penalty.min(self.target_penalty).is_finite()
    }

    /// What `relative_epsilon` multiplies. Past a penalty, the entropy would decide how much mass moves.
    pub(crate) fn scale(
        &self,
        space: &mut CostScale,
        problem: &mut Problem<'_>,
        team: Team<'_>,
    ) -> Result<f64> {
        Ok(space.of(problem, team)?.min(self.source_penalty).min(self.target_penalty))
    }

    pub(crate) fn totals(&self) -> Totals {
        if self.is_unbalanced() || self.mass.is_some() { Totals::Free } else { Totals::Balanced }
    }

    /// What binds the rows and the columns, unless the problem is balanced.
    pub(super) fn marginals(&self, totals: [f64; 2]) -> Result<Option<[Marginal; 2]>> {
        let bind = |penalty: f64| {
            if penalty.is_finite() {
                Marginal::Penalised(penalty.min(1e300))
            } else {
                Marginal::Fixed
            }
        };
        match self.mass {
            None => Ok(self
                .is_unbalanced()
                .then(|| [self.source_penalty, self.target_penalty].map(bind))),
            Some(_) if self.is_unbalanced() => Err(Error::Option(text!(
                "option mass is set together with a penalty; transport is either partial or unbalanced"
            ))),
            Some(mass) => {
                let mass = check_mass(mass, totals)?;
                Ok(Some(totals.map(|total| Marginal::Capped(total / mass))))
            }
        }
    }
}

impl Method for Sinkhorn {
    type Calls = Solves;
}

impl Algorithm for Sinkhorn {
    type Workspace = Workspace;
    const TAKES_METRIC: bool = true;
    const TAKES_POTENTIALS: bool = true;
    const MAX_ITERATIONS: u64 = 100_000;

    fn check(&self) -> Result<()> {
        Self::PENALTY.check("source_penalty", self.source_penalty)?;
        Self::PENALTY.check("target_penalty", self.target_penalty)?;
        Limits::POSITIVE.check("mass", self.mass.unwrap_or(1.0))?;
        self.epsilon.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts::linear(space, space.potentials())
    }
}

impl Solving for Sinkhorn {
    const DISTRIBUTION: Distribution = Distribution::BothSides;

    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        if self.mass.is_some() && inputs.source.part.ranks.exist() {
            return Err(Error::Option(text!(
                "option mass is set, but partial transport does not run on several ranks; penalties do"
            )));
        }
        inputs.shape()
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        space.reserve(self, allocator, shape, options, threads)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        space.solve(self, call, None)
    }

    fn is_symmetric(&self) -> bool {
        self.source_penalty == self.target_penalty
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        space.cost_scale(self, call)
    }

    epsilon_hooks!(epsilon);
}
