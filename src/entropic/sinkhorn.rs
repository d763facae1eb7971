//! The method `sinkhorn`.

use super::options::Sinkhorn;
use super::solve::Workspace;
use crate::distributed::Distribution;
use crate::input::{Inputs, Shape};
use crate::runtime::{Allocator, Error, Result};
use crate::solver::{
    Algorithm, Call, Method, Options, Parts, Solves, Solving, Summary, epsilon_hooks,
};

impl Method for Sinkhorn {
    type Calls = Solves;
}

impl Algorithm for Sinkhorn {
    type Workspace = Workspace;
    const SHORTCUT: Option<&'static str> = Some("a larger tolerance or epsilon");
    const HAS_PHASES: bool = true;
    const TAKES_METRIC: bool = true;
    const TAKES_DEVICE: bool = true;
    const TAKES_POTENTIALS: bool = true;
    const MAX_ITERATIONS: u64 = 100_000;

    fn check(&self) -> Result<()> {
        self.marginals.check()?;
        self.epsilon.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts { reads_whole: space.stands_for_dense(), ..Parts::linear(space, space.potentials()) }
    }
}

impl Solving for Sinkhorn {
    const DISTRIBUTION: Distribution = Distribution::BothSides;

    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        if self.marginals.mass.is_some() && inputs.source.part.ranks.exist() {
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
        self.marginals.source_penalty == self.marginals.target_penalty
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        space.cost_scale(self, call)
    }

    epsilon_hooks!(epsilon);
}
