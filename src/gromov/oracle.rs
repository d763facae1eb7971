//! The linear problem that each step of conditional gradient solves.

use super::problem::QuadraticProblem;
use crate::exact::{Emd, EmdSpace};
use crate::input::{Marginals, Shape};
use crate::plan::Entry;
use crate::runtime::{Allocator, Result, Team};
use crate::solver::{LinearProblem, Options, Solving};

impl QuadraticProblem {
    /// The problem on this cost, with the same weights and constraints.
    pub fn linearise<'a>(&'a self, cost: &'a [f64]) -> LinearProblem<'a> {
        let weights =
            if self.method.is_partial() { self.given_marginals() } else { self.marginals() };
        LinearProblem { cost, weights, marginals: self.method.marginals }
    }
}

#[derive(Default)]
pub struct Oracle {
    pub exact: EmdSpace,
    /// That of a partial problem, whose arrays have other sizes.
    pub partial: EmdSpace,
    /// Whether the one that was last used holds a basis for these weights.
    pub is_warm: bool,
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
        )
    }

    /// The plan of least cost among those that the problem allows.
    pub fn vertex(
        &mut self,
        problem: &QuadraticProblem,
        cost: &[f64],
        team: Team<'_>,
    ) -> Result<&[Entry]> {
        if problem.method.is_unbalanced() {
            return self.balanced(problem, cost, team);
        }
        let space = if problem.method.is_partial() { &mut self.partial } else { &mut self.exact };
        space.solve_linearised(problem.linearise(cost), &mut self.is_warm, team)
    }

    /// The plan of least cost that has both marginals.
    pub fn balanced(
        &mut self,
        problem: &QuadraticProblem,
        cost: &[f64],
        team: Team<'_>,
    ) -> Result<&[Entry]> {
        let linear =
            LinearProblem { cost, weights: problem.marginals(), marginals: Marginals::FIXED };
        self.exact.solve_linearised(linear, &mut self.is_warm, team)
    }
}
