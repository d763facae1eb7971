//! Bregman ADMM on the gradient.

use super::descent::{Descent, Task};
use crate::entropic::Regularizer;
use crate::runtime::{Result, Status};
use crate::simd;

/// A gradient costs more than this many sweeps.
const SWEEPS: usize = 8;

impl Descent {
    /// Returns why it stopped, unless T and S agree, and T is still, within the tolerance.
    pub fn bregman_admm(&mut self, task: Task<'_>) -> Result<Option<Status>> {
        let (first, mass) = (self.steps, task.problem.balance.mass);
        let stretch = (task.epsilon / task.scale).max(1.0).powi(2);
        self.is_measured = false;
        self.admm.start(
            task.problem.marginals()[1],
            mass,
            task.team,
            [&mut self.plan, &mut self.next, &mut self.duals],
        )?;
        let mut error = 1.0;
        while error > task.tolerance {
            if let Some(stop) = self.begin_step(task, first, error) {
                return Ok(Some(stop));
            }
            self.next_gradient.copy_from_slice(&self.plan);
            self.is_measured = false;
            let (inputs, shape) = task.problem.linearise(&self.gradient).inputs();
            let (linear, mut apart) = (&mut self.admm_problem.load(&inputs, shape, false)?, 0.0);
            for _ in 0..SWEEPS {
                let arrays = [&mut *self.plan, &mut self.next, &mut self.duals];
                apart = self.admm.sweep(
                    linear,
                    task.team,
                    arrays,
                    (task.epsilon, (Regularizer::None, 0.0)),
                )?;
            }
            error = (apart + stretch * simd::active().chi_squared(&self.plan, &self.next_gradient))
                / mass;
            self.refresh(task)?;
        }
        Ok(None)
    }
}
