//! The method `lowrank`.

use super::{Descent, LinearCost, LowRankStart, Settings};
use crate::distributed::Distribution;
use crate::input::{Balance, Inputs, Marginals, Penalties, Shape, read_weights};
use crate::plan::Stored;
use crate::runtime::{Allocator, Result};
use crate::solver::{Algorithm, Call, Finished, Method, Options, Parts, Solves, Solving, Summary};

/// Minimises <T, C> over the plans T = Q diag(1 / g) R' of a given rank, to a local optimum.
#[derive(Clone, Debug, PartialEq)]
pub struct LowRank {
    pub(crate) settings: Settings,
    pub(crate) cost_rank: usize,
    pub(crate) marginals: Marginals,
}

impl Default for LowRank {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            cost_rank: LinearCost::USUAL_COST_RANK,
            marginals: Marginals::FIXED,
        }
    }
}

impl LowRank {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// At most the smaller side. The default, 0, takes 20 or that side if it is less.
    #[must_use]
    pub fn rank(self, rank: usize) -> Self {
        Self { settings: Settings { rank, ..self.settings }, ..self }
    }

    /// The first step, over the spread of the gradient. The default is 10.
    #[must_use]
    pub fn step(self, step: f64) -> Self {
        Self { settings: Settings { step, ..self.settings }, ..self }
    }

    /// The default is k-means.
    #[must_use]
    pub fn start(self, start: LowRankStart) -> Self {
        Self { settings: Settings { start, ..self.settings }, ..self }
    }

    /// Unbalanced transport, as `Sinkhorn::penalties`.
    #[must_use]
    pub fn penalties(self, source: f64, target: f64) -> Self {
        Self {
            marginals: Marginals { source_penalty: source, target_penalty: target, mass: None },
            ..self
        }
    }

    /// The rank of the sampled factorisation of a large cost that has no exact one. The default is 64.
    #[must_use]
    pub fn cost_rank(self, cost_rank: usize) -> Self {
        Self { cost_rank, ..self }
    }
}

#[derive(Default)]
pub struct Workspace {
    cost: LinearCost,
    descent: Descent,
}

impl Method for LowRank {
    type Calls = Solves;
}

impl Algorithm for LowRank {
    type Workspace = Workspace;
    const SHORTCUT: Option<&'static str> = Some("a larger tolerance");
    const TAKES_METRIC: bool = true;
    const MAX_ITERATIONS: u64 = 2000;

    fn tolerance(&self) -> f64 {
        Settings::TOLERANCE
    }

    fn check(&self) -> Result<()> {
        self.marginals.check()?;
        Settings::STEP.check("step", self.settings.step)?;
        LinearCost::COST_RANK.check("cost_rank", self.cost_rank as f64)
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts { plan: Some(Stored::Factored(&space.descent.factors)), ..Parts::default() }
    }
}

impl Solving for LowRank {
    const DISTRIBUTION: Distribution = Distribution::BothSides;

    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        LinearCost::check_kind(inputs)?;
        let shape = inputs.shape()?;
        self.settings.rank_for(shape.whole().counts()).map(|_| shape)
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let rank = self.settings.rank_for(shape.whole().counts())?;
        space.descent.marginals.reserve(allocator, shape, self.marginals)?;
        space.descent.reserve(allocator, shape, rank, shape.d)?;
        space.cost.reserve(allocator, shape, [rank, self.cost_rank], options, threads)
    }

    fn worth_threads(&self, shape: Shape) -> bool {
        shape.n.max(shape.m) > 512
    }

    fn solve(
        &self,
        Workspace { cost, descent }: &mut Workspace,
        call: &Call<'_>,
    ) -> Result<Summary> {
        let weights = &mut cost.problem.weights;
        let totals = [
            read_weights(&call.inputs.source, "source", &mut weights.a)?,
            read_weights(&call.inputs.target, "target", &mut weights.b)?,
        ];
        let totals = if call.options.normalize { [1.0; 2] } else { totals };
        let penalties =
            self.marginals.are_penalised().then(|| Penalties::linear(self.marginals, totals));
        let mut mass = if penalties.is_some() { 1.0 } else { Balance::new(totals, false)?.mass };
        descent.marginals.begin(penalties);
        cost.load(&call.inputs, call)?;
        let limits =
            (self.settings, call.options.tolerance, call.options.iteration_limit::<Self>());
        let summary = descent.run(
            &mut cost.terms,
            [&cost.problem.weights.a, &cost.problem.weights.b],
            limits,
            call,
        )?;
        let mut priced = None;
        if summary.finished == Finished::All {
            priced = call.team.salvage(cost.price(&call.inputs, call, &descent.factors))?;
        }
        let (price, error) = priced.unwrap_or((summary.value, None));
        let (mut penalty, divergences) = (0.0, descent.marginals.divergences);
        if let Some(penalties) = penalties {
            let known = if price.is_nan() { cost.terms.fitted_price() } else { price };
            mass = penalties.best_mass([0.0, known], divergences).0;
            penalty = penalties.paid(mass, divergences).iter().sum();
        }
        descent.scale(mass);
        let value = mass * price;
        Ok(Summary {
            value: value + penalty,
            mass: Some(mass),
            transport_cost: Some(value).filter(|value| !value.is_nan()),
            standard_error: error.map(|error| mass * error),
            ..summary
        })
    }

    fn is_symmetric(&self) -> bool {
        false
    }
}
