//! A kernel between two grids, which is applied one axis at a time.

use super::super::tuning::{GRID_POINTS, ONLINE_SINGLE_ERROR};
use super::operator::{Accuracy, Kernel, Pass};
use super::rows;
use crate::geometry::{Clouds, Passes, Problem};
use crate::input::{GridSize, Inputs, Shape};
use crate::plan::{Axes, Engine, Gibbs, Implicit, Stored};
use crate::runtime::{Allocator, Result, Team, unlocked};
use std::sync::Mutex;

/// The axes are locked, because a getter works in them.
#[derive(Default)]
pub struct Grid(Mutex<Axes>);

impl Grid {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        size: GridSize,
        limit: f64,
    ) -> Result<()> {
        let axes = unlocked(&mut self.0);
        axes.cost.reserve(allocator, size, limit)?;
        axes.stages.reserve(allocator, size)?;
        allocator.reserve(&mut axes.offsets, shape.n.max(shape.m))
    }
}

impl Passes for Grid {
    fn soft_minima(
        &mut self,
        (team, _): (Team<'_>, &Problem<'_>),
        of: (usize, f64),
        offsets: &[f64],
    ) -> Result<Option<&[f64]>> {
        let Axes { cost, stages, .. } = unlocked(&mut self.0);
        cost.soft_min(stages, team, of, offsets).map(Some)
    }
}

impl Kernel for Grid {
    fn name(&self) -> &'static str {
        "grid kernel"
    }

    fn load(&mut self, problem: &mut Problem<'_>, inputs: &Inputs<'_>) -> Result<()> {
        if let (Some(grids), Some(clouds)) = (inputs.grids(), problem.safe_clouds()) {
            unlocked(&mut self.0).cost.load_grids(grids, clouds.ground);
        }
        Ok(())
    }

    fn prepare(&mut self, problem: &mut Problem<'_>, accuracy: Accuracy) -> Option<f64> {
        accuracy.clouds(problem).map(|_| ONLINE_SINGLE_ERROR)
    }

    fn rebuild(&mut self, pass: Pass<'_, '_>, _: bool) -> Result<Option<f64>> {
        rows::by_soft_minima(self, pass).map(|()| None)
    }

    fn cost(
        &mut self,
        _: &mut Problem<'_>,
        team: Team<'_>,
        plan: &Gibbs,
        _: &mut [f64],
    ) -> Result<f64> {
        let Axes { cost, stages, .. } = unlocked(&mut self.0);
        cost.price(stages, team, plan.epsilon, [&plan.factors, &plan.least, &plan.offsets])
    }

    fn plan<'a>(&'a self, plan: &'a Gibbs, clouds: Option<&'a Clouds>) -> Option<Stored<'a>> {
        Some(Stored::Implicit(Implicit { plan, clouds: clouds?, engine: Engine::Axes(&self.0) }))
    }

    fn steps_between_reviews(&self, problem: &Problem<'_>) -> Option<u64> {
        Some(problem.shape.n as u64 / GRID_POINTS)
    }
}
