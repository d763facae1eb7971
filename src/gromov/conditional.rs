//! Conditional gradient with the exact step (Vayer et al.; Vincent-Cuaz et al.).
//!
//! The gradient is linear in the plan, so a step blends it with that at the vertex: one product.

use super::descent::{Descent, Task, blend, blend_sparse, price};
use super::gradient::Iterate;
use crate::numeric::best_share;
use crate::plan::Entry;
use crate::runtime::{Result, Status};
use crate::simd;

/// After this many steps that stop short of their vertex, the optimum likely lies inside a face.
const ZIGZAG: u64 = 24;
const PROJECTED_STEPS: usize = 12;
/// The active set is weighed anew until that gains this share of what the step itself did.
const SETTLED: f64 = 0.01;

impl Descent {
    /// Returns why it stopped, unless no step is left that gains more than the tolerance.
    pub fn conditional_gradient(&mut self, task: Task<'_>) -> Result<Option<Status>> {
        let (problem, m, first) = (task.problem, task.problem.m, self.steps);
        let (mut short_steps, mut error, mut has_active_set) = (0, f64::NAN, false);
        loop {
            if short_steps >= ZIGZAG && problem.method.is_semi_relaxed() {
                self.follow_face(task)?;
            }
            let noise = self.noise(problem);
            let (cost, paid) = self.penalised();
            let cost = if cost { &self.next } else { &self.gradient };
            let vertex = self.oracle.vertex(problem, cost, task.team)?;
            self.is_priced = true;
            if let Some(stop) = task.team.poll() {
                return Ok(Some(stop));
            }
            let is_reached = |e: &Entry| {
                (self.plan[e.source as usize * m + e.target as usize] - e.mass).abs()
                    <= 1e-14 * e.mass
            };
            if vertex.iter().all(is_reached) {
                return Ok(None);
            }
            let (scratch, out) = (&mut self.scratch, &mut self.next_gradient);
            if !problem.update_gradient(
                [&self.plan, &self.gradient],
                vertex,
                scratch,
                task.team,
                out,
            )? {
                problem.gradient(Iterate::Sparse(vertex), scratch, task.team, out)?;
            }
            let alpha = problem.method.alpha;
            let linear =
                if alpha < 1.0 { (1.0 - alpha) * price(vertex, &problem.cost, m) } else { 0.0 };
            let here = 2.0 * self.objective - self.linear;
            let slope = price(vertex, &self.gradient, m) - here;
            let curvature =
                0.5 * (price(vertex, &self.next_gradient, m) + linear) - self.objective - slope;
            let full_slope = price(vertex, cost, m) - here - paid;
            let share = best_share(full_slope, curvature);
            let gain = -share * (full_slope + share * curvature);
            let size = (self.objective - self.linear).abs() + self.linear.abs() + paid;
            if gain.is_nan() || gain <= task.tolerance * size + noise {
                return Ok(None);
            } else if self.steps - first >= task.steps {
                return Ok(Some(Status::IterationLimit));
            }
            has_active_set &= share < 1.0;
            if has_active_set {
                let slot = self
                    .active_set
                    .vacate(|merged, share| blend_sparse(&mut self.next, m, merged, share));
                let with_dense =
                    0.5 * (simd::active().dot(&self.next, &self.next_gradient) + linear);
                let with_vertex =
                    |other: &[Entry]| 0.5 * (price(other, &self.next_gradient, m) + linear);
                self.active_set.add((slot, vertex, share), with_dense, with_vertex);
                self.active_set.reweigh(SETTLED * gain);
                self.active_set.write_mixture(&self.next, m, &mut self.plan);
                self.refresh(task)?;
            } else {
                blend_sparse(&mut self.plan, m, vertex, share);
                blend(&mut self.gradient, &mut self.next_gradient, share);
                self.objective += share * (slope + share * curvature);
                self.linear += share * (linear - self.linear);
                if share < 1.0 && !problem.method.is_semi_relaxed() {
                    self.next.copy_from_slice(&self.plan);
                    self.active_set.begin(self.objective);
                    has_active_set = true;
                }
            }
            (self.steps, self.is_priced, error) = (self.steps + 1, false, error.min(gain / size));
            short_steps += u64::from(share < 1.0);
            self.tell_bound(task);
            task.team.checkpoint(self.steps, error);
        }
    }

    /// If a penalty is in force, writes the gradient with its derivatives into `next`. Tells whether it
    /// did, and what those derivatives charge the plan.
    fn penalised(&mut self) -> (bool, f64) {
        if self.sparsity == 0.0 {
            return (false, 0.0);
        }
        self.update_penalties();
        for ((out, slope), penalty) in
            self.next.iter_mut().zip(&*self.gradient).zip(self.penalties.iter().cycle())
        {
            *out = slope + penalty;
        }
        (true, simd::active().dot(&self.penalties, &self.sums[1]))
    }

    /// Projected gradient steps of Barzilai and Borwein's length. They settle in a face of the
    /// semi-relaxed plans, between whose vertices conditional gradient would zigzag without end.
    fn follow_face(&mut self, task: Task<'_>) -> Result<()> {
        let (problem, simd) = (task.problem, simd::active());
        let (a, mass) = (problem.marginals()[0], problem.balance.mass);
        let mut length = mass / (problem.magnitude + self.objective.abs());
        for _ in 0..PROJECTED_STEPS {
            self.update_penalties();
            let rows = self.plan.chunks(problem.m).zip(self.gradient.chunks(problem.m));
            let (mut moved, mut charged) = (0.0, 0.0);
            for ((out, (row, derivatives)), &weight) in
                self.next.chunks_mut(problem.m).zip(rows).zip(a)
            {
                out.iter_mut()
                    .zip(derivatives)
                    .zip(&*self.penalties)
                    .for_each(|((out, slope), penalty)| *out = slope + penalty);
                let least = simd.span(out).0;
                out.iter_mut()
                    .zip(row)
                    .for_each(|(out, x)| *out = x - length * weight * (*out - least));
                project(out, weight);
                moved += simd.gap_sum(out, row, 0.0, true) / weight.max(f64::MIN_POSITIVE);
                charged += simd.dot(&self.penalties, out) - simd.dot(&self.penalties, row);
            }
            let (slope, curvature) = self.look_ahead(task)?;
            let share = best_share(slope + charged, curvature);
            if share == 0.0 || task.team.poll().is_some() {
                return Ok(());
            }
            self.move_ahead(problem, share);
            length = if curvature > 0.0 {
                (0.5 * moved / curvature).min(100.0 * length)
            } else {
                4.0 * length
            };
        }
        Ok(())
    }
}

/// The nearest row that is not negative and sums to `total`, by Michelot's method.
fn project(row: &mut [f64], total: f64) {
    let (mut level, mut count) = (simd::active().span(row).1 - total, usize::MAX);
    loop {
        let (sum, above) = row.iter().fold((0.0, 0), |(sum, above), &x| {
            (sum + f64::from(x > level) * x, above + usize::from(x > level))
        });
        if above >= count || above == 0 {
            break;
        }
        (level, count) = ((sum - total) / above as f64, above);
    }
    row.iter_mut().for_each(|x| *x = if *x > level { *x - level } else { 0.0 });
}
