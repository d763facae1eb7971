//! Bregman ADMM (Wang and Banerjee) on the gradient: T meets the rows, S meets the columns, and the
//! multipliers Z draw them together.

use super::descent::{Descent, Task};
use super::scaled::{LEAST_LOG, soften, write_logs};
use crate::runtime::Status;
use crate::simd;

/// A gradient costs more than this many sweeps.
const SWEEPS: usize = 8;

impl Descent {
    /// Returns why it stopped, unless T and S agree, and T is still, within the tolerance.
    pub fn bregman_admm(&mut self, task: Task<'_>) -> Option<Status> {
        let (first, mass) = (self.steps, task.problem.balance.mass);
        let stretch = (task.epsilon / task.scale).max(1.0).powi(2);
        write_logs(&self.plan, mass, &mut self.next);
        self.duals.fill(0.0);
        let mut error = 1.0;
        while error > task.tolerance {
            if let Some(stop) = self.begin_step(task, first, error) {
                return Some(stop);
            }
            self.next_gradient.copy_from_slice(&self.plan);
            let apart = (0..SWEEPS).fold(0.0, |_, _| self.sweep(task));
            error = (apart + stretch * simd::active().chi_squared(&self.plan, &self.next_gradient))
                / mass;
            self.refresh(task);
        }
        None
    }

    /// `next` is ln(S / mass), and `duals` is Z / epsilon. Returns the chi-squared distance of T from S.
    fn sweep(&mut self, task: Task<'_>) -> f64 {
        let (simd, m, mass, [a, b]) =
            (simd::active(), task.problem.m, task.problem.balance.mass, task.problem.marginals());
        let [line, peaks, sums, _] = self.scratch.lines.each_mut().map(|line| &mut line[..m]);
        let log = |weight: f64| (weight / mass).ln().max(LEAST_LOG);
        peaks.fill(f64::NEG_INFINITY);
        for (i, (logs, row)) in self.next.chunks_mut(m).zip(self.plan.chunks_mut(m)).enumerate() {
            let (slopes, duals) = (&self.gradient[i * m..][..m], &self.duals[i * m..][..m]);
            (0..m).for_each(|j| line[j] = slopes[j] / task.epsilon + duals[j] - logs[j]);
            let shift = soften(line, 1.0, a[i], row) + log(a[i]);
            (0..m).for_each(|j| logs[j] = (shift - line[j]).max(LEAST_LOG) + duals[j]);
            peaks.iter_mut().zip(logs).for_each(|(peak, log)| *peak = -simd::lesser(-*peak, -*log));
        }
        let columns = &mut *self.scratch.work;
        sums.fill(0.0);
        for (logs, row) in self.next.chunks_mut(m).zip(columns.chunks_mut(m)) {
            logs.iter_mut().zip(&*peaks).for_each(|(log, peak)| *log -= peak);
            row.copy_from_slice(logs);
            simd.exp(row);
            simd.add_scaled(1.0, row, sums);
        }
        (0..m).for_each(|j| (peaks[j], sums[j]) = (log(b[j]) - sums[j].ln(), b[j] / sums[j]));
        for (i, (logs, duals)) in self.next.chunks_mut(m).zip(self.duals.chunks_mut(m)).enumerate()
        {
            let (own, other) = (&self.plan[i * m..][..m], &mut columns[i * m..][..m]);
            for j in 0..m {
                (logs[j], other[j]) = (logs[j] + peaks[j], other[j] * sums[j]);
                // Relative to the lighter end, or the step would shrink with the plan's entries.
                duals[j] +=
                    ((own[j] - other[j]) / simd::lesser(a[i], b[j]).max(1e-300)).clamp(-1.0, 1.0);
            }
        }
        task.team.poll();
        simd.chi_squared(&self.plan, columns)
    }
}
