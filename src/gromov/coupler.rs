//! Gromov-Wasserstein as a part of a model, which solves for one graph again as the model changes.

use super::Gromov;
use super::descent::Task;
use super::method::Workspace;
use super::options::Role;
use crate::geometry::Start;
use crate::input::{Inputs, Measure, Shape};
use crate::numeric::{view, view_mut};
use crate::runtime::{Allocator, Result, Team};
use crate::solver::{Call, Options, Solving};

/// The model's own rounds go on from where a descent ends.
const STEPS: u64 = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Begin<'a> {
    /// As a solve does.
    Afresh,
    /// Afresh, where some entries of the source are guesses. These are its features as they were
    /// given, and those that are NaN there are left out of the cost.
    Guessed(&'a [f64]),
    FromPlan,
    /// The better of the two.
    Both,
}

#[derive(Default)]
pub struct Coupler(Workspace);

impl Coupler {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        method: &Gromov,
        shape: Shape,
    ) -> Result<()> {
        Gromov { role: Role::Model, ..method.clone() }.reserve(
            &mut self.0,
            allocator,
            shape,
            &Options::new(),
            1,
        )
    }

    /// Writes the plan, and returns the objective with its regulariser.
    pub fn couple(
        &mut self,
        (method, tolerance): (&Gromov, f64),
        [source, target]: [Measure<'_>; 2],
        (begin, plan): (Begin<'_>, &mut [f64]),
        team: Team<'_>,
    ) -> Result<f64> {
        let (inputs, options) = (Inputs { source, target, cost: None }, &Options::new());
        let role = if matches!(begin, Begin::Guessed(_)) { Role::Completion } else { Role::Model };
        let (shape, method) = (method.shape(&inputs)?, &Gromov { role, ..method.clone() });
        self.reserve(&mut Allocator::allocating(), method, shape)?;
        let call = Call { inputs, shape, options, team: team.nested(), start: Start::Cold };
        let scale = self.0.load(method, &call)?;
        let Workspace { problem, search, outcome, .. } = &mut self.0;
        if let (Begin::Guessed(given), true) = (begin, shape.d > 0) {
            let rows = problem.cost.chunks_mut(shape.m).zip(given.chunks(shape.d));
            for (costs, given) in rows.filter(|(_, given)| given.iter().any(|x| x.is_nan())) {
                for (j, cost) in costs.iter_mut().enumerate() {
                    let known =
                        given.iter().zip(problem.features.point(1, j)).filter(|(x, _)| !x.is_nan());
                    *cost = known.map(|(x, y)| (x - y) * (x - y)).sum();
                }
            }
        }
        let epsilon = method.epsilon_at(scale)?;
        let task = Task {
            problem,
            team: call.team,
            tolerance,
            steps: STEPS,
            epsilon,
            scale,
            is_trial: false,
        };
        let starts: &[Start<'_>] = match begin {
            Begin::Afresh | Begin::Guessed(_) => &[Start::Cold],
            Begin::FromPlan => &[Start::Warm],
            Begin::Both => &[Start::Warm, Start::Cold],
        };
        let mut least = None;
        for &start in starts {
            if matches!(start, Start::Warm) {
                problem
                    .as_given_mut(&mut search.descent.plan)
                    .copy_from(view(plan, shape.n, shape.m));
            }
            search.run(task, &Call { start, ..call })?;
            if least.is_none_or(|least| search.descent.regularised(task) < least) {
                least = outcome.conclude(&mut search.descent, task)?.checked()?.regularized_value;
                view_mut(plan, shape.n, shape.m).copy_from(problem.as_given(&search.descent.plan));
            }
        }
        Ok(least.expect("a start has run"))
    }

    /// The derivatives of the last objective by the target's weights.
    pub fn target_derivatives(&self) -> &[f64] {
        &self.0.outcome.weight_derivatives[1]
    }
}
