//! A start that matches the nodes by their sorted rows, as in the third lower bound of Mémoli.
//!
//! Each entry is first weighed by the eccentricity of its other end. In a graph, a row is then the
//! degrees of a node's neighbours, and not its own degree alone.

use super::descent::{Descent, Task};
use super::problem::QuadraticProblem;
use crate::numeric::{multiply_shared, view};
use crate::runtime::{Allocator, Buffer, Result};
use crate::simd;

/// Sides that differ more in size are no copies of each other, and the rows of the longer take long to sort.
const LOPSIDED: usize = 4;
/// The share of the mass that counts as near a node.
const NEAR: f64 = 0.25;

#[derive(Default)]
pub struct Profiles {
    /// The entries of a row, each with its weight.
    row: Buffer<[f64; 2]>,
    eccentricities: [Buffer<f64>; 2],
}

impl Profiles {
    pub fn applies(problem: &QuadraticProblem) -> bool {
        problem.is_worth_care() && problem.n.max(problem.m) <= LOPSIDED * problem.n.min(problem.m)
    }

    pub fn reserve(&mut self, allocator: &mut Allocator, longer: usize) -> Result<()> {
        allocator.reserve(&mut self.row, longer)?;
        allocator.reserve_each(self.eccentricities.each_mut(), longer)
    }

    /// Writes into `next_gradient` the squared distances between the rows' quantiles, up to terms in one
    /// index, beside any linear term.
    pub fn write_cost(&mut self, task: Task<'_>, descent: &mut Descent) -> Result<()> {
        let (problem, simd, mass) = (task.problem, simd::active(), task.problem.balance.mass);
        let mut unit = f64::MIN_POSITIVE;
        for (axis, weights) in problem.marginals().into_iter().enumerate() {
            let own = &mut self.eccentricities[axis][..weights.len()];
            let square = |x| problem.as_entry(axis, x).powi(2) / mass;
            problem.structure(axis).both_sums(square, weights, &mut descent.scratch.thin, own);
            own.iter_mut().for_each(|x| *x = x.max(0.0).sqrt());
            unit = unit.max(simd.dot(own, weights) / mass);
        }
        self.eccentricities.iter_mut().flat_map(|own| own.iter_mut()).for_each(|x| *x /= unit);
        self.compare(task, descent, problem.marginals(), mass)
    }

    /// The whole squared distances between the rows' lowest entries. A part that only one side has lies
    /// mostly beyond those.
    pub fn write_near_cost(&mut self, task: Task<'_>, descent: &mut Descent) -> Result<()> {
        let (problem, simd, mass) = (task.problem, simd::active(), task.problem.balance.mass);
        self.eccentricities.iter_mut().for_each(|own| own.fill(1.0));
        self.compare(task, descent, problem.given_marginals(), NEAR * mass)?;
        let (Descent { next, next_gradient, scratch, .. }, bins) =
            (descent, problem.n.min(problem.m));
        let square = |own: &[f64]| problem.method.alpha * mass / bins as f64 * simd.dot(own, own);
        let columns = &mut scratch.lines[0][..problem.m];
        columns.iter_mut().zip(scratch.work.chunks(bins)).for_each(|(out, own)| *out = square(own));
        for (row, own) in next_gradient.chunks_mut(problem.m).zip(next.chunks(bins)) {
            simd.add_constant(square(own), row);
            simd.add_scaled(1.0, columns, row);
        }
        Ok(())
    }

    /// Leaves the quantiles of the lowest `reach` of each row's weight in `next` and `work`.
    fn compare(
        &mut self,
        task: Task<'_>,
        descent: &mut Descent,
        weights: [&[f64]; 2],
        reach: f64,
    ) -> Result<()> {
        let (problem, simd, mass) = (task.problem, simd::active(), task.problem.balance.mass);
        let (Descent { next, next_gradient, scratch, .. }, bins) =
            (descent, problem.n.min(problem.m));
        for (axis, quantiles) in [&mut *next, &mut scratch.work].into_iter().enumerate() {
            let (weights, factors) = (weights[axis], &self.eccentricities[axis]);
            let sorted = &mut self.row[..weights.len()];
            for (i, out) in quantiles.chunks_mut(bins).take(weights.len()).enumerate() {
                task.team.proceed()?;
                let row = problem.structure(axis).row(i, false, &mut scratch.lines[0]);
                for (k, out) in sorted.iter_mut().enumerate() {
                    *out = [problem.as_entry(axis, row[k]) * factors[k], weights[k] / reach];
                }
                sorted.sort_unstable_by(|p, q| p[0].total_cmp(&q[0]));
                average_in_bins(sorted, out);
            }
        }
        let (rows, columns) = (view(next, problem.n, bins), view(&scratch.work, problem.m, bins));
        multiply_shared(next_gradient, rows, columns.transpose(), task.team)?;
        let factor = -2.0 * problem.method.alpha * mass / bins as f64;
        next_gradient.iter_mut().for_each(|x| *x *= factor);
        if problem.method.is_fused {
            simd.add_scaled(1.0 - problem.method.alpha, &problem.cost, next_gradient);
        }
        Ok(())
    }
}

/// The means of sorted values over equal shares of their first unit of weight.
fn average_in_bins(sorted: &[[f64; 2]], out: &mut [f64]) {
    let (mut reached, bins) = (0.0, out.len());
    out.fill(0.0);
    for &[value, weight] in sorted {
        let (from, to) = (reached, reached + weight * bins as f64);
        for (bin, out) in out.iter_mut().enumerate().take(to as usize + 1).skip(from as usize) {
            *out += value * (to.min(bin as f64 + 1.0) - from.max(bin as f64));
        }
        reached = to;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_is_shared_among_the_bins_that_its_weight_spans() {
        let mut out = [0.0; 4];
        super::average_in_bins(&[[1.0, 0.125], [3.0, 0.0], [5.0, 0.5], [9.0, 0.375]], &mut out);
        assert_eq!(out, [3.0, 5.0, 7.0, 9.0]);
    }
}
