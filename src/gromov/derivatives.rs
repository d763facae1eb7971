//! The derivatives by the structures, and by the points that they came from, with the plan held fixed.

use super::Loss;
use super::gradient::Iterate;
use super::problem::QuadraticProblem;
use crate::input::Shape;
use crate::numeric::{multiply, view, view_mut};
use crate::runtime::{Allocator, Buffer, Result, Team};

/// The rows of the derivative that one product gives.
const HEIGHT: usize = 32;

/// The arrays that a gradient is computed in when it is read.
#[derive(Default)]
pub struct GradientScratch {
    /// The plan times the other structure.
    carried: Buffer<f64>,
    thin: Buffer<f64>,
    block: Buffer<f64>,
    lines: [Buffer<f64>; 2],
}

impl GradientScratch {
    /// `carried` is lent by the descent, which has finished with it.
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let longer = shape.n.max(shape.m);
        allocator.reserve(&mut self.block, HEIGHT.min(longer) * longer)?;
        allocator.reserve_each(self.lines.each_mut(), longer)
    }

    /// Takes the large arrays from the descent, or gives them back.
    pub fn exchange(&mut self, scratch: &mut super::gradient::Scratch) {
        std::mem::swap(&mut self.carried, &mut scratch.work);
        std::mem::swap(&mut self.thin, &mut scratch.thin);
    }

    /// Calls `visit` with each row of the derivative by the structure of the rows (`axis` 0) or the
    /// columns. `sums` are the plan's along that axis.
    pub fn for_each_row(
        &mut self,
        problem: &QuadraticProblem,
        (plan, sums): (&[f64], &[f64]),
        axis: usize,
        team: Team<'_>,
        mut visit: impl FnMut(usize, &[f64]),
    ) -> Result<()> {
        let (n, m, method, len) = (problem.n, problem.m, &problem.method, sums.len());
        if method.loss == Loss::Absolute {
            self.for_each_unsplit(problem, plan, axis, visit);
            return Ok(());
        } else if axis == 0 {
            problem.structure(1).after(plan, false, &mut self.thin, &mut self.carried, team)?;
        } else {
            self.carried.fill(0.0);
            problem.structure(0).add_before(
                (1.0, true),
                plan,
                &mut self.thin,
                &mut self.carried,
                team,
            )?;
        }
        let [carried, plan] = [&self.carried, plan].map(|values| {
            if axis == 0 { view(values, n, m) } else { view(values, n, m).transpose() }
        });
        for first in (0..len).step_by(HEIGHT) {
            team.proceed()?;
            let height = HEIGHT.min(len - first);
            multiply(
                view_mut(&mut self.block, height, len),
                1.0,
                carried.subrows(first, height),
                plan.transpose(),
            );
            for (i, row) in (first..first + height).zip(self.block.chunks_mut(len)) {
                let own = problem.structure(axis).row(i, false, &mut self.lines[0]);
                for ((out, &x), other) in row.iter_mut().zip(own).zip(sums) {
                    let pair = sums[i] * other;
                    *out = method.alpha
                        * match (method.loss, axis) {
                            // At 0 the slope is minus infinity; the least positive number stands in.
                            (Loss::Kl, 0) => pair * x.max(f64::MIN_POSITIVE).ln() - *out,
                            (Loss::Kl, _) => pair - *out * (-x).exp(),
                            _ => 2.0 * (pair * x - *out),
                        };
                }
                visit(i, row);
            }
        }
        Ok(())
    }

    fn for_each_unsplit(
        &mut self,
        problem: &QuadraticProblem,
        plan: &[f64],
        axis: usize,
        mut visit: impl FnMut(usize, &[f64]),
    ) {
        let (method, [first, second]) = (&problem.method, &mut self.lines);
        let (own, other) = (problem.structure(axis), problem.structure(1 - axis));
        let slope = |gap: f64| {
            if gap == 0.0 {
                0.0
            } else {
                method.loss_power * gap.abs().powf(method.loss_power - 1.0).copysign(gap)
            }
        };
        for i in 0..own.len {
            let (row, out) = (own.row(i, false, first), &mut self.block[..own.len]);
            out.fill(0.0);
            for j in 0..other.len {
                let mass = method.alpha
                    * plan[if axis == 0 { i * problem.m + j } else { j * problem.m + i }];
                if mass > 0.0 {
                    let facing = other.row(j, false, second);
                    problem.for_each(Iterate::Dense(plan), |k, l, other_mass| {
                        let (k, l) = if axis == 0 { (k, l) } else { (l, k) };
                        out[k] += mass * other_mass * slope(row[k] - facing[l]);
                    });
                }
            }
            visit(i, out);
        }
    }
}
