//! Unbalanced Gromov-Wasserstein (Séjourné, Vialard and Peyré; fused, Thual et al.).
//!
//! At a given total, it is the entropic problem with penalised sums, so its steps are the entropic ones.
//! After each, the plan takes the total that suits its shape best.

use super::descent::{Descent, Task};
use super::problem::QuadraticProblem;
use crate::entropic::write_logs;
use crate::input::{Marginals, Penalties, shape_divergence};
use crate::plan::{Entry, dense_sums};
use crate::runtime::{Buffer, Result, sum};
use crate::simd;
use crate::solver::{Linear, LinearProblem};

/// How often a start drops the entries that cost more than the mean.
const TRIMS: usize = 3;
/// Below this share of its first mass a fused plan counts as empty, since the linear term would take
/// the digits of the quadratic one.
const LEAST_MASS: f64 = 1e-5;
/// The logarithm of the most by which the total of a linearised plan may grow.
const MOST_GROWTH: f64 = 10.0;

impl Task<'_> {
    pub fn penalties(self) -> Penalties {
        let problem = self.problem;
        Penalties::quadratic(problem.method.marginals, problem.totals, self.epsilon)
    }
}

impl Descent {
    /// The plan's total, and the divergences of its shape: by the source, by the target, and as a whole.
    /// It leaves the sums, and spoils `next`.
    pub fn shape(&mut self, problem: &QuadraticProblem) -> (f64, [f64; 3]) {
        self.find_sums();
        let (simd, mass) = (simd::active(), sum(self.sums[0].iter().copied()));
        if mass == 0.0 {
            return (0.0, [0.0; 3]);
        }
        let [source, target] = [0, 1]
            .map(|side| shape_divergence(&self.sums[problem.side(side)], &problem.weights[side]));
        let [plan, rows, columns] = [&self.plan, &self.sums[0], &self.sums[1]].map(|masses| {
            write_logs(masses, mass, &mut self.next[..masses.len()]);
            simd.dot(masses, &self.next[..masses.len()]) / mass
        });
        (mass, [source, target, (plan - rows - columns).max(0.0) + source + target])
    }

    /// Gives the plan its best total, and returns that and the logarithm of the change. `next_gradient`
    /// holds an earlier gradient, and changes alike.
    pub fn rescale(&mut self, task: Task<'_>) -> [f64; 2] {
        let (problem, (mass, divergences)) = (task.problem, self.shape(task.problem));
        let costs = [(self.objective - self.linear) / mass / mass, self.linear / mass];
        let (best, is_vanishing) = task.penalties().best_mass(costs, divergences);
        let share = 1.0 - problem.method.alpha;
        let floor = if share > 0.0 { LEAST_MASS * task.penalties().first_mass() } else { 0.0 };
        self.is_vanishing = is_vanishing || best < floor;
        let best = best.max(floor);
        let factor = best / mass;
        self.plan.iter_mut().for_each(|x| *x *= factor);
        for gradient in [&mut self.gradient, &mut self.next_gradient] {
            gradient.iter_mut().for_each(|x| *x *= factor);
            if share > 0.0 {
                simd::active().add_scaled((1.0 - factor) * share, &problem.cost, gradient);
            }
        }
        self.sums.iter_mut().flat_map(|sums| sums.iter_mut()).for_each(|x| *x *= factor);
        (self.objective, self.linear) = (best * (best * costs[0] + costs[1]), best * costs[1]);
        [best, factor.ln()]
    }

    /// How far the entropy and the penalties bend along the step to `next`, which has this chi-squared length.
    pub fn bending(&mut self, task: Task<'_>, mass: f64, length: f64) -> f64 {
        let (problem, [rows, columns, ..], factors) =
            (task.problem, &mut self.scratch.lines, task.penalties().linearised(mass));
        dense_sums(&self.next, [&mut rows[..problem.n], &mut columns[..problem.m]]);
        let sides = self
            .sums
            .iter()
            .zip([rows, columns])
            .enumerate()
            .filter(|(axis, _)| factors[problem.side(*axis)].is_finite());
        let lengths = sides.map(|(axis, (own, next))| {
            factors[problem.side(axis)] * simd::active().chi_squared(own, &next[..own.len()])
        });
        (factors[2] * length + lengths.sum::<f64>()).min(1e300)
    }

    /// The cheaper entries of the balanced plan of the cost in `next_gradient`. The others are mostly
    /// those of nodes without a counterpart.
    pub fn place_surest(&mut self, task: Task<'_>) -> Result<()> {
        let (problem, cost) = (task.problem, &self.next_gradient);
        self.oracle.is_warm = false;
        let vertex = self.oracle.balanced(problem, cost, task.team)?;
        let at = |entry: &Entry| entry.source as usize * problem.m + entry.target as usize;
        let below = |bound: f64| vertex.iter().filter(move |entry| cost[at(entry)] <= bound);
        let total = |bound: f64| sum(below(bound).map(|entry| entry.mass));
        let least = vertex.iter().fold(f64::INFINITY, |least, entry| cost[at(entry)].min(least));
        let bound = (0..TRIMS).fold(f64::INFINITY, |bound, _| {
            (sum(below(bound).map(|entry| entry.mass * cost[at(entry)])) / total(bound)).max(least)
        });
        let factor = problem.balance.mass / total(bound);
        self.plan.fill(0.0);
        below(bound).for_each(|entry| self.plan[at(entry)] = factor * entry.mass);
        self.oracle.is_warm = false;
        self.place_dense(task)
    }

    /// Meets the sums of a side whose penalty is infinite. An empty plan becomes the product.
    pub fn round_to_fixed(&mut self, problem: &QuadraticProblem) {
        let Marginals { source_penalty, target_penalty, .. } = problem.method.marginals;
        let fixed =
            [source_penalty, target_penalty].iter().position(|&penalty| penalty == f64::INFINITY);
        self.find_sums();
        let is_lacking = |side: usize| {
            self.sums[problem.side(side)]
                .iter()
                .zip(&*problem.weights[side])
                .any(|(sum, weight)| *sum == 0.0 && *weight > 0.0)
        };
        if fixed.is_some_and(is_lacking) || simd::active().total(&self.sums[0]) == 0.0 {
            return self.write_product(problem);
        }
        for axis in 0..2 {
            let is_fixed = fixed == Some(problem.side(axis));
            let lines = self.sums[axis].iter_mut().zip(problem.marginals()[axis]);
            lines.for_each(|(sum, &weight)| {
                *sum =
                    if is_fixed && weight > 0.0 { weight / *sum } else { f64::from(weight > 0.0) }
            });
            self.scale_lines(axis, problem.m);
        }
    }

    /// As `run_sinkhorn`, to a plan of the present total. Returns the factor that took Sinkhorn's plan there.
    pub fn run_unbalanced(&mut self, task: Task<'_>, accuracy: f64, is_warm: bool) -> Result<f64> {
        let (problem, simd) = (task.problem, simd::active());
        let mass = simd.total(&self.plan);
        let [source, target, epsilon] = task.penalties().linearised(mass);
        let [source_penalty, target_penalty] =
            [0, 1].map(|axis| [source, target][problem.side(axis)]);
        // A constant in the cost changes only the total, which it could take out of range.
        let (mean, [a, b]) =
            (simd.dot(&self.next_gradient, &self.plan) / mass, problem.marginals());
        let rows = self.next_gradient.chunks(problem.m).zip(a).filter(|(_, a)| **a > 0.0);
        let least = rows.fold(mean, |least, (row, _)| {
            row.iter()
                .zip(b)
                .fold(least, |least, (&x, &b)| if b > 0.0 && x < least { x } else { least })
        });
        let level = mean.min(least + MOST_GROWTH * (source + target + epsilon));
        simd.add_constant(-level, &mut self.next_gradient);
        let marginals = Marginals { source_penalty, target_penalty, mass: None };
        let linear =
            LinearProblem { cost: &self.next_gradient, weights: problem.marginals(), marginals };
        // The error of the sums is paid for at the penalty.
        let dearest =
            [source, target].into_iter().filter(|x| x.is_finite()).fold(epsilon, f64::max);
        let accuracy = (accuracy * (100.0 * (epsilon / dearest).sqrt()).min(1.0)).max(1e-13);
        self.sinkhorn.solve_linearised(
            linear,
            [epsilon, accuracy],
            is_warm,
            task.team,
            &mut self.next,
        )?;
        let factor = mass / simd.total(&self.next);
        self.next.iter_mut().for_each(|x| *x *= factor);
        Ok(factor)
    }

    /// Writes the derivatives of the objective by the source's weights and the target's.
    pub fn differentiate_unbalanced(
        &mut self,
        task: Task<'_>,
        accuracy: f64,
        out: &mut [Buffer<f64>; 2],
    ) -> Result<()> {
        let (problem, simd, (mass, divergences)) =
            (task.problem, simd::active(), self.shape(task.problem));
        let (penalties, [a, b], common) = (task.penalties(), problem.totals, problem.balance.mass);
        let ([source, target, epsilon], linearised) =
            (penalties.linearised(0.5), penalties.linearised(mass));
        self.next_gradient.copy_from_slice(&self.gradient);
        let factor =
            if mass > 0.0 { self.run_unbalanced(task, accuracy, self.steps > 0)? } else { 0.0 };
        for (side, out) in out.iter_mut().enumerate() {
            let (penalty, own, other) = ([source, target][side], [a, b][side], [b, a][side]);
            let linear = self.sinkhorn.derivatives(problem.side(side)).0;
            for (out, &slope) in out.iter_mut().zip(linear) {
                // Sinkhorn's derivative tells the point's sum over its weight.
                let drawn = if mass > 0.0 {
                    factor * common / own * (linearised[side] + linearised[2] * common - slope)
                } else {
                    0.0
                };
                *out = if penalty.is_finite() {
                    2.0 * own * (penalty + epsilon * other * other) - drawn
                } else {
                    slope
                };
            }
        }
        // A constraint's multipliers lack a constant, which follows from scaling the plan with both measures.
        if let Some(side) = [source, target].iter().position(|penalty| penalty.is_infinite()) {
            let [first, second, entropy] = penalties.paid(mass, divergences);
            let growth = 2.0 * (self.objective + first + second + entropy) - self.linear
                + 2.0 * epsilon * ((a * b).powi(2) - mass * mass);
            let lacking =
                growth - sum((0..2).map(|side| simd.dot(&out[side], &problem.given[side])));
            simd.add_constant(lacking / problem.totals[side], &mut out[side]);
        }
        Ok(())
    }
}
