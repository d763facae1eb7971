//! Partial Gromov-Wasserstein (Chapel, Alaya and Gasso): plans of a given mass, with the weights as caps.

use super::descent::{Descent, Task};
use super::problem::QuadraticProblem;
use crate::runtime::Result;
use crate::simd;

impl Descent {
    /// Shrinks the rows and the columns that pass their caps, and makes up the mass where there is room.
    pub fn round_to_caps(&mut self, problem: &QuadraticProblem) {
        let (simd, [a, b], mass, m) =
            (simd::active(), problem.given_marginals(), problem.balance.mass, problem.m);
        for (axis, caps) in [a, b].into_iter().enumerate() {
            self.find_sums();
            self.sums[axis]
                .iter_mut()
                .zip(caps)
                .for_each(|(sum, cap)| *sum = if *sum > *cap { cap / *sum } else { 1.0 });
            self.scale_lines(axis, m);
        }
        self.find_sums();
        let total = simd.total(&self.sums[0]);
        if total >= mass * (1.0 - 1e-13) {
            return self.plan.iter_mut().for_each(|x| *x *= mass / total);
        }
        for (sums, caps) in self.sums.iter_mut().zip([a, b]) {
            sums.iter_mut().zip(caps).for_each(|(sum, cap)| *sum = (cap - *sum).max(0.0));
        }
        let [rows, columns] = &self.sums;
        let factor = (mass - total) / simd.total(rows) / simd.total(columns);
        self.plan
            .chunks_mut(m)
            .zip(&**rows)
            .for_each(|(row, room)| simd.add_scaled(factor * room, columns, row));
    }

    /// Multiplies each row, or each column, by its item of `sums`.
    pub fn scale_lines(&mut self, axis: usize, m: usize) {
        for (i, row) in self.plan.chunks_mut(m).enumerate() {
            row.iter_mut().enumerate().for_each(|(j, x)| *x *= self.sums[axis][[i, j][axis]]);
        }
    }

    /// How far the plan's sums, which are at hand, pass their caps and miss the mass.
    pub fn excess(&self, problem: &QuadraticProblem) -> f64 {
        let lines = self
            .sums
            .iter()
            .zip(problem.given_marginals())
            .flat_map(|(sums, caps)| sums.iter().zip(caps));
        lines.map(|(sum, cap)| (sum - cap).max(0.0)).sum::<f64>()
            + (simd::active().total(&self.sums[0]) - problem.balance.mass).abs()
    }

    /// The plan that best keeps every node's relation to one pair, whatever lies outside the common part.
    pub fn place_around(&mut self, task: Task<'_>, (i, j): (usize, usize)) -> Result<()> {
        let (problem, [first, second, ..]) = (task.problem, &mut self.scratch.lines);
        let (own, other) =
            (problem.structure(0).row(i, false, first), problem.structure(1).row(j, false, second));
        let alpha = problem.method.alpha;
        for (out, &a) in self.next_gradient.chunks_mut(problem.m).zip(own) {
            out.iter_mut()
                .zip(other)
                .for_each(|(out, &b)| *out = alpha * problem.balance.mass * problem.loss(a, b));
        }
        if alpha < 1.0 {
            simd::active().add_scaled(1.0 - alpha, &problem.cost, &mut self.next_gradient);
        }
        self.head_for_cheapest(task, false, 1.0)
    }
}
