//! The kernel between two grids at a sharp epsilon. Its passes go by axes, in windows. Whatever needs
//! single entries takes them from the truncated kernel.

use super::grid::Grid;
use super::operator::{Accuracy, Kernel, Pass};
use super::truncated::Truncated;
use crate::geometry::{BoundingHierarchy, Clouds, Passes, Problem, Shortlist};
use crate::plan::{Gibbs, Stored};
use crate::runtime::{Result, Team};

#[derive(Default)]
pub struct SharpGrid {
    pub grid: Grid,
    pub truncated: Truncated,
}

impl Passes for SharpGrid {
    fn soft_minima(
        &mut self,
        call: (Team<'_>, &Problem<'_>),
        of: (usize, f64),
        offsets: &[f64],
    ) -> Result<Option<&[f64]>> {
        self.grid.soft_minima(call, of, offsets)
    }
}

impl Kernel for SharpGrid {
    fn name(&self) -> &'static str {
        self.grid.name()
    }

    fn prepare(&mut self, problem: &mut Problem<'_>, accuracy: Accuracy) -> Option<f64> {
        self.grid.prepare(problem, accuracy)
    }

    fn rebuild(&mut self, pass: Pass<'_, '_>, with_cost: bool) -> Result<Option<f64>> {
        self.grid.rebuild(pass, with_cost)
    }

    fn boxes(&self) -> Option<&[BoundingHierarchy; 2]> {
        self.truncated.boxes()
    }

    fn draw(&mut self, pass: Pass<'_, '_>, lists: (&mut Shortlist, usize)) -> Result<()> {
        self.truncated.draw(pass, lists)
    }

    fn take_plan(&mut self, problem: &mut Problem<'_>, team: Team<'_>, plan: &Gibbs) -> Result<()> {
        self.truncated.take_plan(problem, team, plan)
    }

    fn cost(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        plan: &Gibbs,
        priced: &mut [f64],
    ) -> Result<f64> {
        self.truncated.cost(problem, team, plan, priced)
    }

    fn plan<'a>(&'a self, plan: &'a Gibbs, clouds: Option<&'a Clouds>) -> Option<Stored<'a>> {
        self.truncated.plan(plan, clouds)
    }

    fn steps_between_reviews(&self, problem: &Problem<'_>) -> Option<u64> {
        self.truncated.steps_between_reviews(problem)
    }
}
