//! The linear problem that each step of conditional gradient solves.

use super::problem::QuadraticProblem;
use crate::exact::{Emd, EmdSpace};
use crate::geometry::Start;
use crate::input::{Inputs, Measure, Shape};
use crate::numeric::{least_at, view};
use crate::plan::{Entry, SparsePlan};
use crate::runtime::{Allocator, Result, Team};
use crate::solver::{Call, Options, Solving};

impl QuadraticProblem {
    pub fn linear_inputs<'a>(&'a self, cost: &'a [f64]) -> (Inputs<'a>, Shape) {
        let [source, target] = self.marginals().map(|weights| Measure::new().weights(weights));
        let cost = Some(view(cost, self.n, self.m).into());
        (Inputs { source, target, cost }, Shape::of_points(self.n, self.m, 0))
    }

    /// Runs a linear method on `cost` with this problem's weights.
    pub fn solve_linear<M: Solving>(
        &self,
        (method, space): (&M, &mut M::Workspace),
        (cost, options): (&[f64], &Options),
        is_warm: bool,
        team: Team<'_>,
    ) -> Result<crate::solver::Summary> {
        let (inputs, shape) = self.linear_inputs(cost);
        let start = if is_warm { Start::Warm } else { Start::Cold };
        let call = &Call { inputs, shape, options, team: team.nested(), start };
        // What the method has salvaged is no step.
        method.solve(space, call).and_then(|summary| team.proceed().map(|()| summary))
    }
}

#[derive(Default)]
pub struct Oracle {
    pub exact: EmdSpace,
    /// Whether `exact` holds a basis for these weights.
    pub is_warm: bool,
    least: SparsePlan,
}

impl Oracle {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        [n, m]: [usize; 2],
        threads: usize,
    ) -> Result<()> {
        Emd::new().reserve(
            &mut self.exact,
            allocator,
            Shape::of_points(n, m, 0),
            &Options::new(),
            threads,
        )?;
        self.least.reserve(allocator, n + 1)
    }

    /// The plan of least cost among those that the problem allows.
    pub fn vertex(
        &mut self,
        problem: &QuadraticProblem,
        cost: &[f64],
        team: Team<'_>,
    ) -> Result<&[Entry]> {
        if !problem.method.is_semi_relaxed {
            return self.balanced(problem, cost, team);
        }
        self.least.clear();
        for (i, (row, &weight)) in cost.chunks(problem.m).zip(problem.marginals()[0]).enumerate() {
            self.least.push(i, least_at(row), weight);
        }
        Ok(self.least.entries())
    }

    /// The plan of least cost that has both marginals.
    pub fn balanced(
        &mut self,
        problem: &QuadraticProblem,
        cost: &[f64],
        team: Team<'_>,
    ) -> Result<&[Entry]> {
        let is_warm = std::mem::replace(&mut self.is_warm, true);
        if !(is_warm && self.exact.resume(cost, problem.marginals(), team.nested())) {
            let exact = (&Emd::new(), &mut self.exact);
            problem.solve_linear(exact, (cost, &Options::new()), is_warm, team)?;
        }
        Ok(self.exact.entries())
    }
}
