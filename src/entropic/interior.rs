//! A start for partial transport on a sparse cost, by a primal-dual interior-point method.
//!
//! Each cap puts a kink in the dual. Where a point has few pairs, nothing rounds those kinks, and
//! Sinkhorn's steps meet them one by one. A barrier rounds them all, and some 25 Newton steps remove it.
//! The plan is exp(log + z_i + z_j + level) with z < 0, and has mass 1.

use crate::geometry::Problem;
use crate::input::{Marginal, Pattern, Shape};
use crate::numeric::{DualPoint, Entries, LaplacianSolver};
use crate::runtime::{Allocator, Buffer, Result, Team, sum};
use crate::simd;

/// Fewer points have too few kinks to matter.
const LEAST_POINTS: usize = 256;
const MAX_STEPS: usize = 80;
const MAX_HALVINGS: usize = 30;
/// Conjugate gradients end when the residual's energy has fallen by this factor, or after so many steps.
const ACCURACY: f64 = 1e-4;
const MAX_GRADIENTS: usize = 50;
/// The barrier's weight falls by `FALL` whenever the Newton decrement is within `NEAR` times it.
const NEAR: f64 = 7.0;
const FALL: f64 = 0.1;
/// A step goes at most so far towards a bound that it keeps this share of its distance.
const KEPT: f64 = 0.01;
/// The share of a target's cap that keeps the factor regular.
const DAMPING: f64 = 1e-15;
/// A start that is further off is dropped.
const USEFUL: f64 = 1e-4;

#[derive(Default)]
pub struct Interior {
    pub applies: bool,
    logs: Buffer<f64>,
    plan: Buffer<f64>,
    /// These have the sources, and then the targets.
    caps: Buffer<f64>,
    z: Buffer<f64>,
    slacks: Buffer<f64>,
    sums: Buffer<f64>,
    step: Buffer<f64>,
    trial: Buffer<f64>,
    /// Those of conjugate gradients, for the targets and then the level.
    lines: [Buffer<f64>; 4],
    factor: LaplacianSolver,
}

impl Interior {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        is_partial: bool,
    ) -> Result<()> {
        let Shape { n, m, nonzeros, distributed, .. } = shape;
        self.applies =
            is_partial && nonzeros.is_some() && distributed.is_none() && n + m >= LEAST_POINTS;
        let Some(nonzeros) = nonzeros.filter(|_| self.applies) else { return Ok(()) };
        let Self { logs, plan, caps, z, slacks, sums, step, trial, .. } = self;
        allocator.reserve_each([logs, plan], nonzeros)?;
        allocator.reserve_each([caps, z, slacks, sums, step, trial], n + m)?;
        allocator.reserve_each(self.lines.each_mut(), m + 1)?;
        self.factor.reserve(allocator, m + 1, nonzeros + n)
    }

    /// Writes the target potential, and tells whether it is of use.
    pub fn solve(
        &mut self,
        (problem, marginals): (&mut Problem<'_>, [Marginal; 2]),
        [epsilon, tolerance]: [f64; 2],
        team: Team<'_>,
        g: &mut [f64],
    ) -> Result<bool> {
        let (pattern, n) = (problem.pattern().expect("a sparse cost"), problem.shape.n);
        let caps =
            [problem.a, problem.b].into_iter().zip(marginals).flat_map(|(weights, marginal)| {
                weights.iter().map(move |weight| weight * marginal.cap())
            });
        self.caps.iter_mut().zip(caps).for_each(|(out, cap)| *out = cap);
        for i in 0..n {
            problem.with_checked_row(i, |row, _| {
                for (k, out) in self.logs[pattern.range(i)].iter_mut().enumerate() {
                    *out = self.caps[i].ln() + self.caps[n + row.column(k)].ln()
                        - row.costs[k] / epsilon;
                }
            })?;
        }
        let top =
            self.logs[..pattern.start(n)].iter().fold(f64::NEG_INFINITY, |top, log| log.max(top));
        self.logs.iter_mut().for_each(|log| *log -= top);
        self.z.fill(-1.0);
        self.slacks.copy_from_slice(&self.caps);
        self.trial.fill(-1.0);
        let (mut barrier, mut error) = (0.5, f64::INFINITY);
        let mut level = -self.evaluate(pattern, 0.0).ln();
        let (mut total, mut decrement) = (self.evaluate(pattern, level), f64::INFINITY);
        for _ in 0..MAX_STEPS {
            let misses = (0..self.z.len()).map(|k| {
                (self.sums[k] - self.caps[k])
                    .max((self.caps[k] - self.sums[k]).min(-self.z[k] * self.caps[k]))
            });
            error = misses.sum::<f64>() + (1.0 - total).abs();
            if error.is_nan() || error <= 0.1 * tolerance || team.poll().is_some() {
                break;
            } else if decrement < NEAR * barrier {
                barrier *= FALL;
            }
            // The mass falls a little short, so that there is an interior even if all of it must move.
            let (rise, mass) =
                (self.newton(pattern, [barrier, 1.0 - barrier - total], team)?, 1.0 - barrier);
            decrement = rise * (mass - total)
                + sum((0..self.z.len()).map(|k| self.step[k] * self.slope(k, barrier)));
            let found = (0..MAX_HALVINGS).find_map(|halvings| {
                let length = 0.5f64.powi(halvings as i32);
                self.trial
                    .iter_mut()
                    .zip(&*self.z)
                    .zip(&*self.step)
                    .for_each(|((out, z), step)| *out = (z + length * step).min(KEPT * z));
                let moved = self.evaluate(pattern, level + length * rise);
                let gains = self
                    .trial
                    .iter()
                    .zip(&*self.z)
                    .zip(&*self.caps)
                    .map(|((now, z), cap)| cap * (now - z + barrier * (now / z).ln()));
                (sum(gains) + mass * length * rise + total - moved >= -1e-13)
                    .then_some((length, moved))
            });
            let Some((length, moved)) = found else { break };
            for (k, slack) in self.slacks.iter_mut().enumerate() {
                let wanted = (barrier * self.caps[k] + *slack * self.step[k]) / -self.z[k];
                *slack = (*slack + length * (wanted - *slack)).max(KEPT * *slack);
            }
            self.z.copy_from_slice(&self.trial);
            (level, total) = (level + length * rise, moved);
        }
        if error < USEFUL {
            g.iter_mut().zip(&self.z[n..]).for_each(|(g, z)| *g = epsilon * z);
        }
        Ok(error < USEFUL)
    }

    /// ln(cap / sum) of each target.
    pub fn lags(&self, m: usize) -> impl Iterator<Item = f64> {
        let targets = self.caps.iter().zip(&*self.sums).skip(self.caps.len() - m);
        targets.map(|(cap, sum)| (cap / sum).ln().max(0.0))
    }

    /// Sets the plan and its sums at `trial`, and returns its mass.
    fn evaluate(&mut self, pattern: &Pattern, level: f64) -> f64 {
        let n = self.z.len() + 1 - self.lines[0].len();
        self.sums.fill(0.0);
        for i in 0..n {
            for (at, &j) in pattern.range(i).zip(pattern.columns(i)) {
                self.plan[at] =
                    (self.logs[at] + self.trial[i] + self.trial[n + j as usize] + level).exp();
                self.sums[i] += self.plan[at];
                self.sums[n + j as usize] += self.plan[at];
            }
        }
        sum(self.sums[..n].iter().copied())
    }

    fn slope(&self, k: usize, barrier: f64) -> f64 {
        self.caps[k] * (1.0 + barrier / self.z[k]) - self.sums[k]
    }

    /// Writes the step of z, and returns that of the level. Without the sources, the Hessian is a
    /// Laplacian in minus the targets' steps and in the level's, which is as one more target.
    fn newton(
        &mut self,
        pattern: &Pattern,
        [barrier, lack]: [f64; 2],
        team: Team<'_>,
    ) -> Result<f64> {
        (0..self.z.len()).for_each(|k| self.trial[k] = self.slope(k, barrier));
        let Self {
            plan,
            caps,
            z,
            slacks,
            sums,
            step,
            trial: slopes,
            lines: [x, residual, search, work],
            factor,
            ..
        } = self;
        let (simd, m) = (simd::active(), x.len() - 1);
        let (n, stiffness) = (z.len() - m, |k: usize| slacks[k] / -z[k]);
        let pivot = |i: usize| (sums[i] + stiffness(i)).max(f64::MIN_POSITIVE);
        let row = |i: usize| {
            pattern
                .columns(i)
                .iter()
                .map(|&j| j as usize)
                .zip(plan[pattern.range(i)].iter().copied())
        };
        let pull = |i: usize, x: &[f64]| row(i).map(|(j, mass)| mass * (x[j] - x[m])).sum::<f64>();
        // The diagonal comes as a curvature, beside columns that are too light to add to it.
        (work[m], search[m]) = (DAMPING, 0.0);
        (0..m).for_each(|j| {
            (work[j], search[j]) = (
                DAMPING * caps[n + j],
                stiffness(n + j) / (DAMPING * caps[n + j]).max(f64::MIN_POSITIVE),
            )
        });
        let rows = (0..n)
            .map(|i| (0.0, row(i).chain([(m, stiffness(i))]).filter(|(_, mass)| *mass > 0.0)));
        let at = DualPoint {
            dual: 0.0,
            columns: work,
            wanted: work,
            curvature: search,
            ranks: Default::default(),
        };
        factor.order(None::<std::ops::Range<usize>>);
        factor.factor(team, Entries { rows, is_sample: true }, at, 1.0)?;

        (0..m).for_each(|j| residual[j] = -slopes[n + j]);
        residual[m] = lack;
        for i in 0..n {
            row(i).for_each(|(j, mass)| residual[j] += mass / pivot(i) * slopes[i]);
            residual[m] -= sums[i] / pivot(i) * slopes[i];
        }
        x.fill(0.0);
        search.fill(0.0);
        let (mut first, mut last) = (None, f64::INFINITY);
        for _ in 0..MAX_GRADIENTS {
            work.copy_from_slice(residual);
            factor.solve(work);
            let size = simd.dot(work, residual);
            if size <= ACCURACY * *first.get_or_insert(size) {
                break;
            }
            search.iter_mut().zip(&**work).for_each(|(p, z)| *p = z + size / last * *p);
            (0..m).for_each(|j| work[j] = stiffness(n + j) * search[j]);
            work[m] = 0.0;
            for i in 0..n {
                let own = pull(i, search) / pivot(i);
                row(i).for_each(|(j, mass)| work[j] += mass * (search[j] - search[m] - own));
                work[m] -= stiffness(i) * own;
            }
            let length = size / simd.dot(work, search);
            simd.add_scaled(length, search, x);
            simd.add_scaled(-length, work, residual);
            last = size;
        }
        (0..n).for_each(|i| step[i] = (slopes[i] + pull(i, x)) / pivot(i));
        (0..m).for_each(|j| step[n + j] = -x[j]);
        Ok(x[m])
    }
}
