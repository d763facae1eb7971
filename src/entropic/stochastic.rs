//! The method `stochastic`: averaged stochastic ascent on the semi-dual (Genevay et al.).

use super::Sinkhorn;
use super::solve::Workspace as SinkhornSpace;
use crate::input::{Inputs, Shape};
use crate::runtime::{Allocator, Result};
use crate::solver::{
    Algorithm, Call, Method, Options, Parts, Solves, Solving, Summary, epsilon_builders,
    epsilon_hooks,
};
use crate::sweeps::Sampler;

/// Entropic transport, as `Sinkhorn`, from small random batches of the cost's rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stochastic {
    pub(crate) sinkhorn: Sinkhorn,
}

impl Stochastic {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(sinkhorn.epsilon);
}

#[derive(Default)]
pub struct Workspace {
    sinkhorn: SinkhornSpace,
    sampler: Sampler,
}

impl Method for Stochastic {
    type Calls = Solves;
}

impl Algorithm for Stochastic {
    type Workspace = Workspace;
    const SHORTCUT: Option<&'static str> = Some("a larger tolerance or epsilon");
    const HAS_PHASES: bool = true;
    const TAKES_METRIC: bool = true;
    const TAKES_POTENTIALS: bool = true;
    const MAX_ITERATIONS: u64 = 10_000;

    fn tolerance(&self) -> f64 {
        1e-4
    }

    fn check(&self) -> Result<()> {
        self.sinkhorn.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Sinkhorn::parts(&space.sinkhorn)
    }
}

impl Solving for Stochastic {
    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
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
        self.sinkhorn.reserve(&mut space.sinkhorn, allocator, shape, options, threads)?;
        space.sampler.reserve(allocator, shape)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        space.sampler.seed = call.options.seed;
        let options = &call.options.clone().max_iterations(call.options.iteration_limit::<Self>());
        space.sinkhorn.solve(&self.sinkhorn, &Call { options, ..*call }, Some(&mut space.sampler))
    }

    fn is_symmetric(&self) -> bool {
        false
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        self.sinkhorn.cost_scale(&mut space.sinkhorn, call)
    }

    epsilon_hooks!(sinkhorn.epsilon);
}
