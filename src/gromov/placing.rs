//! The plans that a descent can be placed at.

use super::descent::{Descent, Task, blend, blend_sparse};
use super::gradient::Iterate;
use super::problem::QuadraticProblem;
use crate::numeric::view;
use crate::runtime::{Error, Result, Stream};
use crate::solver::Table;

/// The share of the product plan in any start of a multiplicative algorithm.
pub const BLUR: f64 = 0.5;
/// The marginal error that an initial plan may have. Rounding through f32 leaves less.
const FEASIBLE: f64 = 1e-4;

impl Descent {
    pub fn write_product(&mut self, problem: &QuadraticProblem) {
        let [a, b] = problem.marginals();
        for (row, a) in self.plan.chunks_mut(b.len()).zip(a) {
            row.iter_mut().zip(b).for_each(|(out, b)| *out = a / problem.balance.mass * b);
        }
    }

    pub fn place_product(&mut self, task: Task<'_>) -> Result<()> {
        let problem = task.problem;
        self.is_measured = false;
        self.write_product(problem);
        problem.gradient(Iterate::Product, &mut self.scratch, task.team, &mut self.gradient)?;
        self.measure(problem);
        Ok(())
    }

    /// Mixes the product plan into `plan`.
    pub fn place_blurred(&mut self, task: Task<'_>) -> Result<()> {
        let ([a, b], share) = (task.problem.marginals(), BLUR / task.problem.balance.mass);
        for (row, a) in self.plan.chunks_mut(b.len()).zip(a) {
            row.iter_mut().zip(b).for_each(|(x, b)| *x = (1.0 - BLUR) * *x + share * a * b);
        }
        self.refresh(task)
    }

    /// Each pair is a row and the column that gets all of its weight.
    pub fn place_matching(
        &mut self,
        task: Task<'_>,
        pairs: impl Iterator<Item = (usize, usize)>,
    ) -> Result<()> {
        self.plan.fill(0.0);
        pairs.for_each(|(i, j)| self.plan[i * task.problem.m + j] = task.problem.marginals()[0][i]);
        self.place_dense(task)
    }

    pub fn place_given(&mut self, task: Task<'_>, given: &Table) -> Result<()> {
        let problem = task.problem;
        let mut plan = problem.as_given_mut(&mut self.plan);
        crate::plan::check_size("initial_plan", (given.rows, given.cols), plan.shape())?;
        plan.copy_from(view(&given.values, given.rows, given.cols));
        self.find_sums();
        if problem.method.is_partial() && self.excess(problem) > FEASIBLE * problem.balance.mass {
            return Err(Error::Input(text!(
                "initial_plan is infeasible: it must total the option mass, and no sum may pass its weight"
            )));
        }
        for (side, name) in ["row", "column"]
            .into_iter()
            .enumerate()
            .take(2 - usize::from(problem.method.is_semi_relaxed()))
            .filter(|_| !problem.method.is_relaxed())
        {
            let gaps =
                || self.sums[problem.side(side)].iter().zip(&*problem.weights[side]).enumerate();
            if gaps().map(|(_, (sum, weight))| (sum - weight).abs()).sum::<f64>()
                > FEASIBLE * problem.balance.mass
            {
                let size = |gap: &(usize, (&f64, &f64))| (gap.1.0 - gap.1.1).abs();
                let (k, (sum, weight)) =
                    gaps().max_by(|x, y| size(x).total_cmp(&size(y))).expect("some nodes");
                return Err(Error::Input(text!(
                    "initial_plan is infeasible: its {name}[{k}] sums to {sum:?}, but has the weight {weight:?}"
                )));
            }
        }
        self.place_dense(task)
    }

    /// Goes `share` of the way from the product plan to a random vertex.
    pub fn place_random(&mut self, task: Task<'_>, mut stream: Stream, share: f64) -> Result<()> {
        if share < 1.0 {
            self.place_product(task)?;
        }
        self.next_gradient.iter_mut().for_each(|cost| *cost = stream.unit());
        self.head_for_cheapest(task, false, share)
    }

    /// The optimal plan of the cost in `next_gradient`.
    pub fn place_cheapest(&mut self, task: Task<'_>) -> Result<()> {
        self.head_for_cheapest(task, true, 1.0)
    }

    /// Goes `share` of the way to that plan.
    pub fn head_for_cheapest(
        &mut self,
        task: Task<'_>,
        is_balanced: bool,
        share: f64,
    ) -> Result<()> {
        let (problem, cost) = (task.problem, &self.next_gradient);
        self.oracle.is_warm = false;
        let vertex = if is_balanced {
            self.oracle.balanced(problem, cost, task.team)
        } else {
            self.oracle.vertex(problem, cost, task.team)
        }?;
        problem.gradient(
            Iterate::Sparse(vertex),
            &mut self.scratch,
            task.team,
            &mut self.next_gradient,
        )?;
        blend_sparse(&mut self.plan, problem.m, vertex, share);
        blend(&mut self.gradient, &mut self.next_gradient, share);
        self.oracle.is_warm = false;
        self.measure(problem);
        Ok(())
    }

    /// Whether the gradient prices every allowed plan alike.
    pub fn is_flat(&self, problem: &QuadraticProblem) -> bool {
        let (first, slack) =
            (&self.gradient[..problem.m], 1e3 * self.noise(problem) / problem.balance.mass);
        let column_term =
            |j: usize| if problem.method.is_semi_relaxed() { 0.0 } else { first[j] - first[0] };
        self.gradient.chunks(problem.m).all(|row| {
            row.iter().enumerate().all(|(j, x)| (x - row[0] - column_term(j)).abs() <= slack)
        })
    }
}
