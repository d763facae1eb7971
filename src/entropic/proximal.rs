//! The method `proximal`: the proximal point method with the KL divergence (Xie et al.).
//!
//! From a b', k steps on the kernel T exp(-C / epsilon) give the entropic plan at epsilon / k. So
//! many steps are taken as one, from the scalings of the last, until the duality gap is small.

use super::bound::{Bound, Regularizer};
use super::{Sinkhorn, SinkhornSpace};
use crate::geometry::{ProblemSpace, Start};
use crate::input::{Inputs, Shape};
use crate::plan::Stored;
use crate::runtime::{Allocator, Result, Status};
use crate::solver::{
    Algorithm, Call, Finished, Linear, Method, Options, Parts, Solves, Solving, Summary,
    epsilon_builders, epsilon_hooks,
};

/// The marginal error of the plans on the way, and of the one that is returned.
const ROUGH: f64 = 1e-5;
pub(super) const FEASIBLE: f64 = 1e-9;

/// Approaches exact transport by entropic steps, whose inverse length is epsilon.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Proximal {
    pub(crate) sinkhorn: Sinkhorn,
}

impl Proximal {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(sinkhorn.epsilon);
}

#[derive(Default)]
pub struct Workspace {
    sinkhorn: SinkhornSpace,
    bound: Bound,
}

impl Method for Proximal {
    type Calls = Solves;
}

impl Algorithm for Proximal {
    type Workspace = Workspace;
    const SHORTCUT: Option<&'static str> = Some("a larger tolerance");
    const TAKES_METRIC: bool = true;
    const MAX_ITERATIONS: u64 = Sinkhorn::MAX_ITERATIONS;

    fn tolerance(&self) -> f64 {
        1e-3
    }

    fn check(&self) -> Result<()> {
        self.sinkhorn.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts::linear(space, [0, 1].map(|side| space.derivatives(side).0))
    }
}

impl Solving for Proximal {
    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        // At the small epsilons that it reaches, going by axes saves little.
        inputs.shape().map(|shape| Shape { grid: None, ..shape })
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        self.sinkhorn.reserve(&mut space.sinkhorn, allocator, shape, options, threads)?;
        space.bound.reserve(allocator, shape)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let epsilon = self.sinkhorn.epsilon.resolve(|| self.cost_scale(space, call))?;
        let (Workspace { sinkhorn, bound }, limit) =
            (space, call.options.iteration_limit::<Self>());
        bound.prepare(
            &mut sinkhorn.problem.load(&call.inputs, call.shape, call.options.normalize)?,
            call.team,
        )?;
        let (mut steps, mut accuracy, mut iterations, mut start) = (1.0, ROUGH, 0, Start::Cold);
        loop {
            let options =
                &call.options.clone().tolerance(accuracy).max_iterations(limit - iterations);
            let found = Sinkhorn::new()
                .epsilon(epsilon / steps)
                .solve(sinkhorn, &Call { options, start, ..*call })?;
            bound.potentials.g.copy_from_slice(sinkhorn.potentials()[1]);
            let problem =
                &mut sinkhorn.problem.load(&call.inputs, call.shape, call.options.normalize)?;
            let value = found.transport_cost.unwrap_or(f64::NAN);
            let lower = bound.find(problem, call.team, (Regularizer::None, 0.0));
            let Some(gap) = call.team.salvage(lower)?.map(|lower| value - lower) else {
                let (iterations, epsilon) = (iterations + found.iterations, Some(epsilon));
                let (finished, duality_gap) = (Finished::Plan, None);
                return Ok(Summary { finished, value, iterations, epsilon, duality_gap, ..found });
            };
            let allowed = bound.allowed_gap(value, call.options.tolerance);
            // Each round counts, so that the limit ends even those that need no sweep.
            (iterations, start) = ((iterations + found.iterations.max(1)).min(limit), Start::Warm);
            let status = match found.status {
                Status::Solved if gap <= allowed && accuracy == FEASIBLE => Some(Status::Solved),
                Status::Solved if iterations == limit => Some(Status::IterationLimit),
                Status::Solved if epsilon / steps < 1e-290 => Some(Status::Stalled),
                Status::Solved => call.team.poll(),
                stop => Some(stop),
            };
            if let Some(status) = status {
                let (epsilon, duality_gap) = (Some(epsilon), Some(gap));
                return Ok(Summary {
                    status,
                    value,
                    iterations,
                    epsilon,
                    duality_gap,
                    warm_started: false,
                    ..found
                });
            }
            // The gap falls about as the steps grow.
            let growth = if gap <= allowed { 1.0 } else { (1.25 * gap / allowed).min(4.0) };
            steps = (steps * growth).ceil();
            accuracy = if growth < 4.0 { FEASIBLE } else { ROUGH };
        }
    }

    fn is_symmetric(&self) -> bool {
        false
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        self.sinkhorn.cost_scale(&mut space.sinkhorn, call)
    }

    epsilon_hooks!(sinkhorn.epsilon);
}

impl Linear for Workspace {
    fn problem(&self) -> &ProblemSpace {
        &self.sinkhorn.problem
    }

    fn plan(&self) -> Option<Stored<'_>> {
        self.sinkhorn.plan()
    }

    fn derivatives(&self, side: usize) -> (&[f64], f64) {
        ([&self.bound.potentials.f, &self.bound.potentials.g][side], 0.0)
    }
}
