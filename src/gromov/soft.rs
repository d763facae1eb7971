//! A start from a few rough proximal steps off the product plan.
//!
//! At the product plan many nodes of a graph look alike, and an exact step would choose among them
//! blindly. Soft steps first let each node learn of its neighbours.

use super::descent::{Descent, Task};
use super::gradient::Iterate;
use super::problem::QuadraticProblem;
use crate::entropic::soften;
use crate::runtime::Result;
use crate::simd;

/// The steps of a quick search, and the most of a careful one, which ends once the plan's squares
/// have this share of a vertex's.
const STEPS: [usize; 2] = [6, 24];
const SHARP: f64 = 0.5;
const SWEEPS: usize = 2;
/// A step's length, over the spread of the structures' part of the gradient.
const LENGTH: f64 = 0.5;
/// A linear term that spreads this many times as far as that part settles the plan alone.
const DOMINANT: f64 = 64.0;
/// No step shrinks an entry by more, so that every column keeps some mass to scale.
const LEAST_FACTOR: f64 = 1e-13;

impl Descent {
    /// Goes on from the product plan of a balanced problem. The plans on the way are not feasible, so
    /// if it is abandoned it goes back there, where the objective is still known.
    pub fn step_softly(&mut self, task: Task<'_>) -> Result<()> {
        self.take_soft_steps(task).inspect_err(|_| {
            self.write_product(task.problem);
            self.is_measured = true;
        })
    }

    fn take_soft_steps(&mut self, task: Task<'_>) -> Result<()> {
        if task.team.poll().is_some() {
            return Ok(());
        }
        let (problem, simd, m) = (task.problem, simd::active(), task.problem.m);
        let ([a, b], share) = (problem.marginals(), 1.0 - problem.method.alpha);
        self.next.iter_mut().zip(&*problem.cost).for_each(|(out, cost)| *out = share * cost);
        let mut linear_spread = 0.0;
        if problem.method.is_fused {
            centre(problem, &mut self.next, &mut self.sums[1]);
            linear_spread = spread(problem, &self.next, None, &mut self.sums[1]);
        }
        let steps = STEPS[usize::from(problem.is_worth_care())];
        let sharp = SHARP * simd.dot(a, a).min(simd.dot(b, b));
        for step in 0..steps {
            let (derivatives, line) = (&mut *self.next_gradient, &mut *self.sums[1]);
            derivatives.copy_from_slice(&self.gradient);
            centre(problem, derivatives, line);
            let spread =
                spread(problem, derivatives, problem.method.is_fused.then_some(&self.next), line);
            let rate = LENGTH / spread;
            if step == 0 && DOMINANT * spread <= linear_spread {
                return Ok(());
            } else if !rate.is_finite() || task.team.poll().is_some() {
                break;
            }
            self.is_measured = false;
            for (row, derivatives) in self.plan.chunks_mut(m).zip(derivatives.chunks(m)) {
                soften(derivatives, rate, 1.0, line);
                row.iter_mut().zip(&*line).for_each(|(x, factor)| *x *= factor + LEAST_FACTOR);
            }
            let ratio = |wanted: f64, sum: f64| if sum > 1e-300 { wanted / sum } else { 0.0 };
            for _ in 0..SWEEPS {
                task.team.proceed()?;
                line.fill(0.0);
                for (row, &a) in self.plan.chunks_mut(m).zip(a) {
                    let factor = ratio(a, simd.total(row));
                    for (x, sum) in row.iter_mut().zip(&mut *line) {
                        *x *= factor;
                        *sum += *x;
                    }
                }
                line.iter_mut().zip(b).for_each(|(sum, &b)| *sum = ratio(b, *sum));
                for row in self.plan.chunks_mut(m) {
                    row.iter_mut().zip(&*line).for_each(|(x, factor)| *x *= factor);
                }
            }
            if step + 1 == steps || (step >= STEPS[0] && simd.dot(&self.plan, &self.plan) > sharp) {
                break;
            }
            let plan = Iterate::Dense(&self.plan);
            problem.gradient(plan, &mut self.scratch, task.team, &mut self.gradient)?;
        }
        self.place_dense(task)
    }
}

/// Takes out what depends on the row alone or the column alone, for which all plans pay alike.
fn centre(problem: &QuadraticProblem, values: &mut [f64], means: &mut [f64]) {
    let (simd, [a, b], unit) = (simd::active(), problem.marginals(), 1.0 / problem.balance.mass);
    means.fill(0.0);
    values.chunks(problem.m).zip(a).for_each(|(row, a)| simd.add_scaled(a * unit, row, means));
    let overall = simd.dot(means, b);
    for row in values.chunks_mut(problem.m) {
        let own = (simd.dot(row, b) - overall) * unit;
        row.iter_mut().zip(&*means).for_each(|(x, mean)| *x -= mean + own);
    }
}

/// The mean magnitude of `values` less `others`, under the product plan.
fn spread(
    problem: &QuadraticProblem,
    values: &[f64],
    others: Option<&[f64]>,
    sums: &mut [f64],
) -> f64 {
    let (m, [a, b], unit) = (problem.m, problem.marginals(), 1.0 / problem.balance.mass);
    sums.fill(0.0);
    for (i, (row, a)) in values.chunks(m).zip(a).enumerate() {
        let (terms, share) = (sums.iter_mut().zip(row), a * unit);
        match others {
            Some(others) => {
                terms.zip(&others[i * m..]).for_each(|((sum, x), y)| *sum += share * (x - y).abs())
            }
            None => terms.for_each(|(sum, x)| *sum += share * x.abs()),
        }
    }
    simd::active().dot(sums, b) * unit
}
