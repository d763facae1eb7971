//! The results of a solve in linear memory.

use super::descent::Descent;
use super::objective::Objective;
use super::rows::{RUN, Rows, Terms};
use super::step::Level;
use crate::gromov::problem::QuadraticProblem;
use crate::numeric::{least_at, view_mut};
use crate::plan::{SparsePlan, Stored};
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd;
use crate::solver::Summary;

const UNMATCHED: usize = usize::MAX;

#[derive(Default)]
pub struct Found {
    /// The plan, or of an entropic one its matching. The next solve may begin from it.
    pub plan: SparsePlan,
    pub matching: Buffer<usize>,
    pub weight_derivatives: [Buffer<f64>; 2],
    pub rows: Rows,
    pub terms: Terms,
}

impl Found {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        [n, m]: [usize; 2],
        threads: usize,
    ) -> Result<()> {
        self.plan.reserve(allocator, n + m + 1)?;
        allocator.reserve(&mut self.matching, n)?;
        allocator.reserve(&mut self.weight_derivatives[0], n)?;
        allocator.reserve(&mut self.weight_derivatives[1], m)?;
        self.rows.reserve(allocator, [n, m], threads)
    }

    pub fn summarise(
        problem: &QuadraticProblem,
        [transport_cost, structure_cost]: [f64; 2],
    ) -> Summary {
        let (alpha, is_fused) = (problem.method.alpha, problem.method.is_fused);
        let value = alpha * structure_cost + (1.0 - alpha) * transport_cost;
        Summary {
            value,
            structure_cost: Some(structure_cost),
            transport_cost: is_fused.then_some(transport_cost),
            distance: (!is_fused).then(|| value.sqrt()),
            ..Summary::default()
        }
    }

    /// Shifts the derivatives by the weights against each other, so that both have the same weighted sum.
    pub fn centre(&mut self, problem: &QuadraticProblem) {
        let [own, other] = [0, 1]
            .map(|side| simd::active().dot(&self.weight_derivatives[side], &problem.weights[side]));
        for (derivatives, sign) in self.weight_derivatives.iter_mut().zip([-0.5, 0.5]) {
            derivatives
                .iter_mut()
                .for_each(|slope| *slope += sign * (own - other) / problem.balance.mass);
        }
    }

    /// Gives each source the target of its largest entry, and the rest that of `otherwise`.
    pub fn match_by(
        &mut self,
        plan: Option<Stored<'_>>,
        team: Team<'_>,
        otherwise: impl Fn(usize, &mut [f64]) -> usize + Sync,
    ) -> Result<()> {
        let largest = &mut self.rows.lines().next().expect("a thread")[0];
        largest.fill(0.0);
        self.matching.fill(UNMATCHED);
        plan.into_iter().for_each(|plan| {
            plan.for_each(|i, j, mass| {
                if mass > largest[i] {
                    (largest[i], self.matching[i]) = (mass, j)
                }
            })
        });
        team.pass(
            self.rows.lines(),
            self.matching.chunks_mut(RUN).enumerate(),
            |_, [line, ..], (run, out)| {
                (run * RUN..)
                    .zip(out)
                    .filter(|(_, out)| **out == UNMATCHED)
                    .for_each(|(i, out)| *out = otherwise(i, line));
                Ok(())
            },
        )
    }

    /// Reads the matching, the derivatives by the weights and both carried tables off the last step.
    pub fn read_step(
        &mut self,
        (problem, objective): (&QuadraticProblem, Objective<'_>),
        (descent, level): (&mut Descent, Level<'_>),
        (line, square): (&mut [f64], &mut [f64]),
        team: Team<'_>,
    ) -> Result<()> {
        let (simd, Objective { features, columns, .. }, m) = (simd::active(), objective, problem.m);
        let (linear, width, mut carried) =
            (columns.linear, columns.width(), std::mem::take(&mut descent.step.carried[1]));
        let multiplied =
            descent.step.carry(team, true, level.tables[0], view_mut(&mut carried, m, width));
        descent.step.carried[1] = carried;
        multiplied?;
        let Descent { step, moments, .. } = &*descent;
        let (epsilon, potentials) =
            (level.entropy.map_or(0.0, |[epsilon, _]| epsilon), step.potentials());
        for (side, out) in self.weight_derivatives.iter_mut().enumerate() {
            let (own, other) = (&features[side], &features[1 - side]);
            let with_h =
                |k: usize| moments[if side == 0 { k * width + linear } else { linear * width + k }];
            own.row_squares(&own.shares, square, out);
            // The gradient's terms in one index, which the step's distances lack.
            for (i, out) in out.iter_mut().enumerate() {
                let (row, point) = (own.row(i), step.point(side, i));
                let paired = other.mean * (row[linear] + 0.5 * own.mean) + 0.5 * with_h(linear)
                    - 2.0 * (linear + 1..width).map(|k| row[k] * with_h(k)).sum::<f64>();
                let given: f64 = (0..linear)
                    .map(|k| (row[k], own.centre[k] - other.centre[k]))
                    .map(|(x, gap)| x * (x + 2.0 * gap) + 0.5 * gap * gap)
                    .sum();
                let terms = objective.linear * given
                    + 2.0 * objective.quadratic * (*out - 2.0 * paired)
                    - simd.dot(point, point);
                *out =
                    objective.spread * (potentials[side][i] + terms + epsilon * (level.mass - 1.0));
            }
        }
        for (j, (out, &weight)) in line.iter_mut().zip(level.weights[1]).enumerate() {
            *out = potentials[1][j] - simd.dot(step.point(1, j), step.point(1, j))
                + if epsilon > 0.0 { epsilon * weight.ln() } else { 0.0 };
        }
        self.match_by(
            Some(step.plan()).filter(|plan| !matches!(plan, Stored::Implicit(_))),
            team,
            |i, spare| {
                step.reduce(i, &line[..m], &mut spare[..m]);
                least_at(&spare[..m])
            },
        )?;
        match step.plan() {
            Stored::Sparse(plan) => self.plan.assign(plan.entries()),
            _ => self
                .matching
                .iter()
                .zip(level.weights[0])
                .enumerate()
                .for_each(|(i, (&j, &weight))| self.plan.push(i, j, weight)),
        }
        Ok(())
    }
}
