//! The linear problem that a step of another method poses.

use super::options::Options;
use super::solving::{Call, Solving};
use crate::geometry::Start;
use crate::input::{Inputs, Marginals, Measure, Shape};
use crate::numeric::view;
use crate::runtime::{Result, Team};

/// A dense cost, row by row, with the weights and the constraints of the problem that it came from.
#[derive(Clone, Copy)]
pub struct LinearProblem<'a> {
    pub cost: &'a [f64],
    pub weights: [&'a [f64]; 2],
    pub marginals: Marginals,
}

impl<'a> LinearProblem<'a> {
    pub fn inputs(self) -> (Inputs<'a>, Shape) {
        let ([source, target], [n, m]) = (
            self.weights.map(|weights| Measure::new().weights(weights)),
            self.weights.map(<[f64]>::len),
        );
        (
            Inputs { source, target, cost: Some(view(self.cost, n, m).into()) },
            Shape::of_points(n, m, 0),
        )
    }

    /// Runs a method that has these marginals, in a workspace that is reserved.
    pub fn solve<M: Solving>(
        self,
        (method, space): (&M, &mut M::Workspace),
        options: &Options,
        is_warm: bool,
        team: Team<'_>,
    ) -> Result<()> {
        let ((inputs, shape), start) =
            (self.inputs(), if is_warm { Start::Warm } else { Start::Cold });
        method.solve(space, &Call { inputs, shape, options, team: team.nested(), start })?;
        // What the method has salvaged is no step.
        team.proceed()
    }
}
