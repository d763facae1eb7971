//! Entropic steps on a device, between which the plan stays there.

use super::descent::{Descent, Task};
use super::device::{OnDevice, resident_options};
use super::gradient::Iterate;
use super::problem::QuadraticProblem;
use crate::device::{Array, View};
use crate::entropic::Sinkhorn;
use crate::geometry::Start;
use crate::input::{CostBlocks, Inputs, Matrix};
use crate::runtime::{Error, Result, lock};
use crate::solver::{Call, Solving};
use std::ops::Range;

/// A cost on the device, of which the host reads the few rows that it needs.
struct Remote {
    cost: View,
    m: usize,
}

impl CostBlocks for Remote {
    fn fill(&self, rows: Range<usize>, cols: Range<usize>, out: &mut [f64]) -> Result<(), String> {
        let step = if cols.len() == self.m { rows.len() } else { 1 };
        let mut runs = rows.step_by(step).zip(out.chunks_mut(step * cols.len()));
        runs.try_for_each(|(i, out)| self.cost.read(i * self.m + cols.start, out))
            .map_err(|error| text!("{error}"))
    }
}

impl Descent {
    fn device(&self) -> &OnDevice {
        self.scratch.device.as_ref().expect("a descent on a device")
    }

    fn step_cost(&self) -> View {
        lock(self.sinkhorn.device()).given.view()
    }

    /// Before the first step on the device.
    pub fn send_iterate(&mut self, task: Task<'_>) -> Result<()> {
        let alpha = task.problem.method.alpha;
        task.problem.write_own_terms(
            Iterate::Product,
            alpha,
            &mut self.scratch,
            &mut self.next_gradient,
        );
        let device = self.device();
        device.constant.view().write(0, &self.next_gradient)?;
        device.plan.view().write(0, &self.plan)?;
        device.gradient.view().write(0, &self.gradient)
    }

    /// After the last.
    pub fn fetch_iterate(&mut self, problem: &QuadraticProblem) -> Result<()> {
        let [plan, gradient] = [&self.device().plan, &self.device().gradient].map(Array::view);
        plan.read(0, &mut self.plan)?;
        gradient.read(0, &mut self.gradient)?;
        self.measure(problem);
        Ok(())
    }

    /// Solves the linear problem on the host's gradient, for its potentials.
    pub fn price_on_device(&mut self, task: Task<'_>, accuracy: f64, is_warm: bool) -> Result<()> {
        self.step_cost().write(0, &self.gradient)?;
        self.solve_on_device(task, accuracy, is_warm)
    }

    fn solve_on_device(&mut self, task: Task<'_>, accuracy: f64, is_warm: bool) -> Result<()> {
        let (problem, options) =
            (task.problem, &resident_options(self.device().place).tolerance(accuracy));
        let (remote, (inputs, shape)) = (
            Remote { cost: self.step_cost(), m: problem.m },
            problem.linearise(&self.gradient).inputs(),
        );
        let inputs =
            Inputs { cost: Some(Matrix::callback(problem.n, problem.m, &remote)), ..inputs };
        let start = if is_warm { Start::Warm } else { Start::Cold };
        let call = &Call { inputs, shape, options, team: task.team.nested(), start };
        match Sinkhorn::new().epsilon(task.epsilon).solve(&mut self.sinkhorn, call) {
            Err(Error::Callback(cause)) => Err(Error::Device(cause)),
            solved => solved.and_then(|_| task.team.proceed()),
        }
    }

    /// As `head_for_next`.
    pub fn head_for_next_on_device(
        &mut self,
        task: Task<'_>,
        [momentum, accuracy]: [f64; 2],
        is_warm: bool,
    ) -> Result<()> {
        let device = self.device();
        device.matrices.blend(
            self.step_cost(),
            [device.next_gradient.view(), device.gradient.view()],
            1.0 + momentum,
        )?;
        self.solve_on_device(task, accuracy, is_warm)?;
        let (gibbs, n) = (&self.sinkhorn.gibbs, task.problem.n);
        self.scratch.lines[0][..n]
            .iter_mut()
            .enumerate()
            .for_each(|(i, out)| *out = gibbs.potential(0, i));
        let (device, potentials) = (self.device(), [&self.scratch.lines[0][..n], &gibbs.offsets]);
        device.matrices.write_plan(
            [device.next.view(), self.step_cost()],
            potentials,
            gibbs.epsilon,
        )
    }

    /// As `measure_step`.
    pub fn measure_step_on_device(&self, task: Task<'_>) -> Result<[f64; 2]> {
        let (device, problem) = (self.device(), task.problem);
        let mut addend = device.constant.view();
        for way in problem.cross_terms(problem.method.alpha) {
            device.multiply([problem.n, problem.m], way, (Some(addend), false), task.team)?;
            addend = device.next_gradient.view();
        }
        let [plans, gradients] =
            [[&device.plan, &device.next], [&device.gradient, &device.next_gradient]];
        device.matrices.measure_step(plans.map(Array::view), gradients.map(Array::view))
    }

    /// As `move_ahead`.
    pub fn move_ahead_on_device(&mut self, share: f64) -> Result<()> {
        let device = self.scratch.device.as_mut().expect("a descent on a device");
        for [from, to] in [
            [&mut device.plan, &mut device.next],
            [&mut device.gradient, &mut device.next_gradient],
        ] {
            if share == 1.0 {
                std::mem::swap(from, to);
            } else {
                device.matrices.blend(from.view(), [from.view(), to.view()], share)?;
            }
        }
        Ok(())
    }
}
